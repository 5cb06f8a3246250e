"""A study as a folder that may be published. `folder.share` is the way in.

1. `needs` finds what the declared analyses use, and `disclosure` (with `coarsening`) what may be shown of each feature.
2. `pseudonyms`, `table`, `choices` and `study_file` write the study anew, and `readme` describes it.
3. The new study is read back, and `agreement` compares its main results with the original's.
4. `rscript` writes the script that checks those results in R.
"""
