"""Reading a report's folder back."""

import re

import pandas as pd


def table(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv")


def text_of(folder):
    return re.sub("<[^>]+>", "", (folder / "report.html").read_text("utf-8").replace("<sup>", "^")).replace("−", "-")
