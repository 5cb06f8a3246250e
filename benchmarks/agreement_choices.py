"""Compare `choices` with R on two real experiments, and fail if they disagree.

It needs R with BradleyTerry2, which has the data, and clubSandwich. In CEMS, 303 students compared six
universities in pairs. In springall, nine flavours were compared; who tasted is not recorded, so each
comparison counts as a person. Both sides take a tie as half a win and have a term for the first place.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import analysis

SCRIPT = """
suppressMessages({library(BradleyTerry2); library(clubSandwich)})
analyse <- function(name, d) {
  write.csv(d, paste0(name, ".csv"), row.names = FALSE)
  options <- sort(unique(c(d$left, d$right)), method = "radix")
  k <- length(options)
  d$share <- (3 - d$answer) / 2
  left <- data.frame(option = factor(d$left, options), first = 1)
  right <- data.frame(option = factor(d$right, options), first = 0)
  model <- suppressWarnings(
    BTm(cbind(d$share, 1 - d$share), left, right, ~ option + first, id = "option", epsilon = 1e-12))

  # CR2 for the weighted least squares that the fit ends in.
  p <- fitted(model)
  x <- cbind(outer(d$left, options[-1], "==") - outer(d$right, options[-1], "=="), 1) * sqrt(p * (1 - p))
  linear <- lm(drop(x %*% coef(model)) + (d$share - p) / sqrt(p * (1 - p)) ~ 0 + x)
  covariance <- vcovCR(linear, cluster = d$id, type = "CR2")
  pairs <- combn(k, 2)
  worths <- rbind(0, diag(k)[-k, ])
  contrasts <- rbind(worths[pairs[1, ], ] - worths[pairs[2, ], ], diag(k)[k, ])
  tests <- linear_contrast(linear, covariance, contrasts, test = "Satterthwaite", p_values = TRUE)
  omnibus <- Wald_test(linear, diag(k)[-k, ], covariance, test = "HTZ")
  write.csv(data.frame(log_odds = drop(contrasts %*% coef(model)), se = tests$SE, df = tests$df,
                       p_unadjusted = tests$p_val, f = omnibus$Fstat, df2 = omnibus$df_denom),
            paste0(name, "-expected.csv"), row.names = FALSE)
}
with(na.omit(CEMS$preferences), analyse("CEMS", data.frame(
  id = student, left = as.character(school1), right = as.character(school2), answer = 3 - 2 * win1.adj)))
with(springall$contests, {
  times <- c(win, tie, loss)
  analyse("springall", data.frame(
    id = seq_len(sum(times)), left = rep(rep(paste0("F", row), 3), times), right = rep(rep(paste0("F", col), 3), times),
    answer = rep(rep(1:3, each = length(win)), times)))
})
"""
# The largest difference that is accepted: absolute for the log odds and p, and relative for the rest.
LIMITS = {"log_odds": 1e-6, "p_unadjusted": 1e-4, "se": 1e-5, "df": 2e-3, "f": 1e-3, "df2": 2e-3}


def differences(folder: Path, name: str) -> pd.Series:
    choice = {"left": "left", "right": "right", "answer": "answer", "scale": (1, 3)}
    study = analysis.Study.from_frame(pd.read_csv(folder / f"{name}.csv"), participant="id", choices={"won": choice})
    result = analysis.choices(study)
    ours = pd.concat([result.table, result.sides.rename(columns={"p": "p_unadjusted"})], ignore_index=True)
    ours = ours.assign(**result.omnibus.loc[0, ["f", "df2"]])[list(LIMITS)]
    theirs = pd.read_csv(folder / f"{name}-expected.csv")
    scale = theirs.abs().assign(log_odds=1, p_unadjusted=1)
    return ((ours - theirs).abs() / scale).max(skipna=False)[list(LIMITS)]


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "analyse.R").write_text(SCRIPT)
        subprocess.run(["Rscript", "analyse.R"], cwd=folder, check=True)
        largest = pd.DataFrame({name: differences(folder, name) for name in ("CEMS", "springall")}).T
    print("The largest difference from R, over all pairs and the side:")
    print(largest.to_string(float_format="{:.1e}".format))
    if not (largest <= pd.Series(LIMITS)).all(axis=None):
        sys.exit("Some results differ from R's.")


if __name__ == "__main__":
    main()
