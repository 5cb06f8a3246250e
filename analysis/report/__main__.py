"""`python -m analysis.report` is `recstudy report`."""

from analysis.cli import main

if __name__ == "__main__":
    main(only="report")
