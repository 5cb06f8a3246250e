"""Structural equation models, as lavaan's sem() fits them. `analysis.stats.analyses.paths` is the way in.

A model passes through these modules in turn:

1. Reading the text: `tokens`, `syntax` and `expressions`. `defaults` writes a text where the user gave none.
2. Tying it to a study: `terms`, `categories`, `logarithms`, `latent_products`, `variables` and `data`.
3. The parameters and what they imply: `parameters`, `constraints` and `model`.
4. Estimation: `estimation` picks `likelihood` (with `normal`) or `weighted` (with `polychoric`). Each begins at
   `start`, and returns a `solution`.
5. Tests of the parameters: `support`, `small_sample` (with `stimuli`), `defined`, `conditional`, `tables` and
   `notes`.
6. What may be claimed: `refit` and `ranks` (with `scores`) test each path again, and `claims` joins the tests.
7. Judging the model as a whole: `likelihood_ratio`, `indices`, `judging` and `modification`.

`consistency` has the coefficients of reliability, one of which needs a factor model.

docs/path-models.md describes the methods.
"""
