# Path models.
source("common.R")

for (study in designs) {
  whole <- load_study(study)
  d <- na.omit(whole)
  t <- coef_test(lm(y ~ m + logins, d), "CR2", cluster = d$participant)[-1, ]
  keep("small_sample", study, lhs = "y", op = "~", rhs = c("m", "logins"), se_adjusted = t$SE, df = t$df, p = t$p_Satt)
}

fits <- read.csv("models/fits.csv")
for (fit_number in seq_len(nrow(fits))) {
  case <- fits[fit_number, ]
  d <- load_study(case$study)
  ordered <- strsplit(case$ordered, " ")[[1]]
  how <- if (length(ordered)) list(ordered = ordered) else if (anyDuplicated(d$participant)) list(cluster = "participant") else list(estimator = "MLR")
  missing <- if (case$missing == "listwise") "listwise" else if (length(ordered)) "pairwise" else "fiml.x"
  fit <- do.call("sem", c(list(readLines(sprintf("models/%s.lav", case$model)), data = d, missing = missing), how))
  e <- subset(parameterEstimates(fit, standardized = TRUE), op %in% c("~", "~~", "=~", ":="))
  keep("paths", fit = fit_number, e[c("lhs", "op", "rhs")], estimate = e$est, se = e$se, std = e$std.all)
  indices <- c("ntotal", "chisq", "chisq.scaled", "df", "cfi", "tli", "rmsea", "srmr", if (length(ordered)) c("cfi.scaled", "rmsea.scaled"))
  keep("path_fit", fit = fit_number, index = sub("ntotal", "n", chartr(".", "_", indices)), value = sapply(indices, function(i) fitMeasures(fit, i)[[1]]))
  r2 <- inspect(fit, "r2")
  keep("path_r2", fit = fit_number, variable = names(r2), r2 = as.vector(r2))
  if (case$model == "latent") {
    keep("modifications", fit = fit_number, head(modindices(fit, sort. = TRUE), 6)[c("lhs", "op", "rhs", "mi", "epc")])
  }
}

save_tables()
