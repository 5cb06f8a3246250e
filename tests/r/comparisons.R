# Comparisons of conditions.
source("common.R")

model_of <- function(terms, d) {
  if (!anyDuplicated(d$participant)) return(lm(reformulate(terms, "answer"), d))
  suppressMessages(lmer(reformulate(c(terms, "(1 | participant)"), "answer"), d))
}

compare <- function(study, measure, d, covariates = character()) {
  fit <- model_of(c("condition", covariates), d)
  means <- emmeans(fit, "condition", data = d)
  pair <- t(combn(levels(d$condition), 2))
  s <- summary(pairs(means), infer = TRUE)
  id <- list(study = study, measure = measure, covariates = paste(covariates, collapse = " "))
  keep("contrasts", id, a = pair[, 1], b = pair[, 2], estimate = s$estimate, se = s$SE, df = s$df,
       ci_low = s$lower.CL, ci_high = s$upper.CL, p = s$p.value,
       p_equivalent = test(pairs(means), delta = 0.5, side = "equivalence", adjust = "none")$p.value,
       p_a_no_worse = test(pairs(means), delta = 0.5, side = "noninferiority", adjust = "none")$p.value)
  test <- anova(fit)
  if (inherits(fit, "lm")) {
    keep("omnibus", id, f = test$F[1], df2 = fit$df.residual, p = test$Pr[1], icc = NA)
  } else {
    parts <- as.data.frame(VarCorr(fit))$vcov
    keep("omnibus", id, f = test$F[1], df2 = test$DenDF[1], p = test$Pr[1], icc = parts[1] / sum(parts))
  }
  if (study == "incomplete") {
    g <- summary(contrast(means, list(deep = c(1, 1, 1, 1, -2, -2) / 4)))
    keep("groups", id, estimate = g$estimate, se = g$SE, df = g$df, p = g$p.value)
  }
  d$answer <- ordered(d$answer)
  terms <- c("condition", covariates)
  # Where the variance between people is zero, clmm has no Hessian, and the mixed model is the plain one.
  odds <- if (study %in% c("between", "zero-variance")) clm(reformulate(terms, "answer"), data = d) else
    do.call(clmm, list(reformulate(c(terms, "(1 | participant)"), "answer"), data = d, nAGQ = 15))
  k <- coef(summary(odds))[paste0("condition", levels(d$condition)[-1]), ]
  keep("ordinal", id, a = "A", b = levels(d$condition)[-1], log_odds = -k[, 1], se = k[, 2])
}

for (study in designs) {
  whole <- load_study(study)
  for (measure in c("x", "m", "y")) {
    d <- subset(transform(whole, answer = whole[[measure]]), !is.na(answer))
    compare(study, measure, d)
    if (study == "incomplete") compare(study, measure, d, c("position", "logins"))
  }
}

keep("versions", package = c("R", packages, "psych"),
     version = c(format(getRversion()), sapply(c(packages, "psych"), function(p) format(packageVersion(p)))))

save_tables()
