# Comparisons of conditions.
source("common.R")

model_of <- function(terms, d) {
  if (!anyDuplicated(d$participant)) return(lm(reformulate(terms, "answer"), d))
  suppressMessages(lmer(reformulate(c(terms, "(1 | participant)"), "answer"), d))
}

# A difference of 0.5 is the margin of equivalence.
tukey_columns <- function(estimate, se, df, means, total_sd) {
  half_width <- qtukey(0.95, means, df) / sqrt(2) * se
  data.frame(estimate, se, df, ci_low = estimate - half_width, ci_high = estimate + half_width,
             p = ptukey(abs(estimate / se) * sqrt(2), means, df, lower.tail = FALSE),
             p_unadjusted = 2 * pt(-abs(estimate / se), df), d = estimate / total_sd,
             p_a_no_worse = pt((estimate + 0.5) / se, df, lower.tail = FALSE), p_b_no_worse = pt((estimate - 0.5) / se, df))
}

compare <- function(study, measure, d, covariates = character()) {
  id <- list(study = study, measure = measure, covariates = paste(covariates, collapse = " "))
  fit <- model_of(c("condition", covariates), d)
  mixed <- !inherits(fit, "lm")
  parts <- if (mixed) as.data.frame(VarCorr(fit))$vcov else sigma(fit)^2
  robust <- vcovCR(fit, d$participant, "CR2")
  # Proportional weights hold the covariates at their averages over the ratings.
  means <- emmeans(fit, "condition", data = d, weights = "proportional")
  k <- nlevels(d$condition)

  m <- linear_contrast(fit, robust, unname(means@linfct))
  keep("adjusted_means", id, condition = levels(d$condition), mean = m$Est, se = m$SE, df = m$df)

  pair <- t(combn(levels(d$condition), 2))
  own <- summary(pairs(means))
  s <- linear_contrast(fit, robust, unname(pairs(means)@linfct))
  keep("contrasts", id, a = pair[, 1], b = pair[, 2], tukey_columns(s$Est, s$SE, s$df, k, sqrt(sum(parts))),
       se_model = own$SE, df_model = own$df)

  joint <- Wald_test(fit, constrain_zero(2:k), robust, test = "HTZ")
  own <- if (mixed) anova(fit)[1, ] else data.frame(F = anova(fit)$F[1], DenDF = fit$df.residual, Pr = anova(fit)$Pr[1])
  keep("omnibus", id, f = joint$Fstat, df1 = joint$df_num, df2 = joint$df_denom, p = joint$p_val,
       icc = if (mixed) parts[1] / sum(parts) else NA, n = nrow(d), people = length(unique(d$participant)),
       f_model = own$F, df2_model = own$DenDF, p_model = own$Pr)

  if (study == "incomplete") {
    groups <- contrast(means, list(deep = c(1, 1, 1, 1, -2, -2) / 4))
    g <- linear_contrast(fit, robust, unname(groups@linfct))
    keep("groups", id, tukey_columns(g$Est, g$SE, g$df, 2, sqrt(sum(parts))), se_model = summary(groups)$SE)
  }
  compare_ordinal(id, d, covariates)
}

compare_ordinal <- function(id, d, covariates) {
  d$answer <- ordered(d$answer)
  terms <- c("condition", covariates)
  # Where the variance between people is zero, clmm has no Hessian, and the mixed model is the plain one.
  plain <- id$study %in% c("between", "zero-variance")
  odds <- if (plain) clm(reformulate(terms, "answer"), data = d) else
    do.call(clmm, list(reformulate(c(terms, "(1 | participant)"), "answer"), data = d, nAGQ = 15))
  slopes <- paste0("condition", levels(d$condition)[-1])
  k <- coef(summary(odds))[slopes, ]
  keep("ordinal", id, a = "A", b = levels(d$condition)[-1], log_odds = -k[, 1], se_model = k[, 2],
       participant_sd = if (plain) NA else odds$ST[[1]][1], n = nrow(d))
  if (id$study == "balanced") ordinal_sandwich(id, d, odds)
}

# No package has a sandwich for clmm. This one differentiates each person's integrated likelihood numerically.
# In a complete design it has the factor G / (G - 1) and G - 1 degrees of freedom, for G people.
ordinal_sandwich <- function(id, d, odds) {
  cuts <- length(odds$alpha)
  k <- nlevels(d$condition)
  person_loglik <- function(at, rows) {
    thresholds <- c(-Inf, at[1:cuts], Inf)
    eta <- c(0, at[cuts + 1:(k - 1)])[rows$condition]
    given <- Vectorize(function(u) prod(plogis(thresholds[as.integer(rows$answer) + 1] - eta - u) - plogis(thresholds[rows$answer] - eta - u)))
    log(integrate(function(z) given(at[cuts + k] * z) * dnorm(z), -8, 8, rel.tol = 1e-10)$value)
  }
  at <- c(odds$alpha, odds$beta, odds$ST[[1]][1])
  people <- split(d, d$participant)
  scores <- t(sapply(people, function(rows) numDeriv::grad(person_loglik, at, rows = rows)))
  bread <- solve(-numDeriv::hessian(function(at) sum(sapply(people, person_loglik, at = at)), at))
  n <- length(people)
  slopes <- cuts + 1:(k - 1)
  v <- (bread %*% crossprod(scores) %*% bread * n / (n - 1))[slopes, slopes]
  columns <- tukey_columns(-odds$beta, sqrt(diag(v)), n - 1, k, NA)
  keep("ordinal_robust", id, a = "A", b = levels(d$condition)[-1], columns[c("se", "df", "ci_low", "ci_high", "p")])
  f <- drop(odds$beta %*% solve(v, odds$beta)) * (n - k + 1) / (n - 1) / (k - 1)  # Hotelling's
  keep("ordinal_omnibus", id, f = f, df1 = k - 1, df2 = n - k + 1, p = pf(f, k - 1, n - k + 1, lower.tail = FALSE))
}

for (study in designs) {
  whole <- load_study(study)
  for (measure in c("x", "m", "y")) {
    d <- subset(transform(whole, answer = whole[[measure]]), !is.na(answer))
    compare(study, measure, d)
    if (study == "incomplete") compare(study, measure, d, c("position", "logins"))
    if (study == "gappy") compare(study, measure, d, "position")
  }
}

keep("versions", package = c("R", packages, "psych", "afex", "sandwich"),
     version = c(format(getRversion()), sapply(c(packages, "psych", "afex", "sandwich"), function(p) format(packageVersion(p)))))

save_tables()
