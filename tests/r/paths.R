# Path models.
source("common.R")

# Fit a model as lavaan would be used on these data. A product's column is made from centred sides.
fit_model <- function(model, d, missing = "listwise", ordered = character()) {
  for (product in unique(unlist(regmatches(model, gregexpr("\\w+:\\w+", model))))) {
    d[[product]] <- apply(scale(d[strsplit(product, ":")[[1]]], scale = FALSE), 1, prod)
  }
  how <- if (length(ordered)) list(ordered = ordered) else if (anyDuplicated(d$participant)) list(cluster = "participant") else list(estimator = "MLR")
  missing <- if (missing == "listwise") "listwise" else if (length(ordered)) "pairwise" else "fiml.x"
  do.call("sem", c(list(model, data = d, missing = missing), how))
}

keep_fit <- function(prefix, number, fit) {
  e <- subset(parameterEstimates(fit, standardized = TRUE), op %in% c("~", "~~", "=~", ":="))
  keep(paste0(prefix, "paths"), fit = number, e[c("lhs", "op", "rhs")], estimate = e$est, se = e$se, std = e$std.all)
  indices <- c("ntotal", "chisq", "chisq.scaled", "df", "cfi", "tli", "rmsea", "srmr")
  if (isTRUE(fitMeasures(fit, "chisq.scaled") > 0) && fitMeasures(fit, "df") > 0) indices <- c(indices, "cfi.scaled", "tli.scaled", "rmsea.scaled", "pvalue.scaled")
  ours <- sub("pvalue", "p", sub("ntotal", "n", chartr(".", "_", indices)))
  keep(paste0(prefix, "path_fit"), fit = number, index = ours, value = fitMeasures(fit)[indices])
}

# clubSandwich's tests of some coefficients of a linear model.
cr2 <- function(formula, d, terms) {
  fit <- lm(formula, d)
  t <- coef_test(fit, "CR2", cluster = d$participant, coefs = terms)
  limits <- conf_int(fit, "CR2", cluster = d$participant, coefs = terms)
  data.frame(lhs = all.vars(formula)[1], op = "~", rhs = terms, estimate = t$beta, se_adjusted = t$SE, df = t$df,
             p = t$p_Satt, ci_low = limits$CI_L, ci_high = limits$CI_U)
}

# The generalised score test of one more parameter, with each person's scores summed.
clustered_index <- function(fit, d, addition) {
  wider <- suppressWarnings(lavaan:::lav_object_extended(fit, add = addition, do.fit = FALSE))
  new <- length(coef(wider))
  delta <- lavInspect(wider, "delta")
  if (lavInspect(fit, "categorical")) {
    weights <- lavInspect(fit, "wls.v")
    information <- t(delta) %*% weights %*% delta
    along <- weights %*% delta %*% c(-solve(information[-new, -new], information[-new, new]), 1)
    score <- sum(along * (lavInspect(fit, "wls.obs") - lavInspect(fit, "wls.est")))
    return(nobs(fit) * score^2 / drop(t(along) %*% lavInspect(fit, "gamma") %*% along))
  }
  information <- lavInspect(wider, "information.expected")
  # Each row's scores for the means and covariances. lavScores() cannot handle missing predictors.
  y <- lavInspect(fit, "data")
  implied <- lavInspect(fit, "implied")
  means <- if (is.null(implied$mean)) colMeans(y) else implied$mean
  moments <- lavaan:::lav_mvnorm_missing_scores_mu_vech_sigma(y, Mu = unclass(means), Sigma = unclass(implied$cov))
  moments[is.na(moments)] <- 0
  if (is.null(implied$mean)) moments <- moments[, -seq_along(means)]
  scores <- moments %*% delta %*% c(-solve(information[-new, -new], information[-new, new]), 1)
  by_person <- rowsum(scores, d$participant[lavInspect(fit, "case.idx")])
  sum(by_person)^2 / (length(by_person) * var(by_person[, 1]))
}

# Observed paths on complete rows: as written, with the design added, and as the default model has them.
for (study in designs) {
  d <- na.omit(load_study(study))
  written <- rbind(cr2(m ~ x, d, "x"), cr2(y ~ m + logins, d, c("m", "logins")))
  design <- if (study == "between") "condition" else "condition + position"
  with_design <- function(equation, terms) cr2(as.formula(paste(equation, "+", design)), d, terms)
  wider <- rbind(with_design("m ~ x", "x"), with_design("y ~ m + logins", c("m", "logins")))
  p_claim <- ifelse(written$estimate * wider$estimate < 0, 1, pmax(written$p, wider$p))
  keep("small_sample", study, written, p_holm = p.adjust(written$p), p_with_condition = wider$p, p_claim,
       p_claim_holm = p.adjust(p_claim))

  default <- with_design("y ~ x + m", c("x", "m", "conditionB"))
  default$rhs[3] <- "condition[B]"
  r2 <- summary(lm(as.formula(paste("y ~ x + m +", design)), d))$r.squared
  keep("default_paths", study, default, p_holm = c(p.adjust(default$p[1:2]), NA), r2)
}

# An indirect effect, from draws of two correlated paths that each have their own t distribution.
for (study in c("small", "between")) {
  d <- na.omit(load_study(study))
  fit <- fit_model("m ~ a*x; y ~ b*m + logins", d)
  both <- rbind(cr2(m ~ x, d, "x"), cr2(y ~ m + logins, d, "m"))
  correlation <- cov2cor(vcov(fit)[c("a", "b"), c("a", "b")])
  set.seed(1)
  z <- MASS::mvrnorm(1e6, c(0, 0), correlation)
  path <- function(i) both$estimate[i] + both$se_adjusted[i] * qt(pnorm(z[, i]), both$df[i])
  draws <- path(1) * path(2)
  gradient <- rev(both$estimate) * both$se_adjusted
  keep("indirect", study, lhs = "indirect", se_adjusted = sqrt(drop(gradient %*% correlation %*% gradient)),
       ci_low = quantile(draws, 0.025), ci_high = quantile(draws, 0.975), p = 2 * min(mean(draws < 0), mean(draws > 0)))
}

# A path's small-sample test: lavaan's error, times the ratio of CR2 to the sandwich on expected values.
corrected <- function(fit, expected, formula, cause, share = 1) {
  e <- subset(parameterEstimates(fit), lhs == all.vars(formula)[1] & op == "~" & rhs == cause)
  t <- cr2(formula, expected, cause)
  sandwich <- coef_test(lm(formula, expected), "CR1", cluster = expected$participant, coefs = cause)$SE
  se <- e$se * sqrt(1 + ((t$se_adjusted / sandwich)^2 - 1) / share)
  df <- t$df * share
  data.frame(e[c("lhs", "op", "rhs")], se_adjusted = se, df, p = 2 * pt(-abs(e$est / se), df),
             ci_low = e$est - qt(0.975, df) * se, ci_high = e$est + qt(0.975, df) * se)
}

d <- na.omit(load_study("items-repeated")[c("participant", "B", "C", "position", "a1", "a2", "a3", "c1", "c2", "c3")])
factors <- "fa =~ a1 + a2 + a3; fc =~ c1 + c2 + c3; fc ~ fa"
written <- fit_model(factors, d)
d <- transform(d, second = +(position == 2), third = +(position == 3))
wider <- fit_model(paste(factors, "; fa + fc ~ B + C + second + third"), d)
keep("latent_tests", corrected(written, cbind(d, lavPredict(written)), fc ~ fa, "fa"),
     p_with_condition = corrected(wider, cbind(d, lavPredict(wider)), fc ~ fa + B + C + second + third, "fa")$p)

# With missing predictors, the correction is spread over the share of the information that is left.
d <- subset(load_study("gappy"), !is.na(y))
fit <- fit_model("y ~ x + logins", d, "fiml")
moments <- lavInspect(fit, "implied")
others <- c("y", "logins")
slopes <- solve(moments$cov[others, others], moments$cov[others, "x"])
expected_x <- moments$mean["x"] + drop(scale(d[others], moments$mean[others], FALSE) %*% slopes)
share <- 1 - parameterEstimates(sem("y ~ x + logins", d, missing = "fiml", fixed.x = FALSE), fmi = TRUE)$fmi[1]
keep("missing_tests", corrected(fit, transform(d, x = ifelse(is.na(x), expected_x, x)), y ~ x + logins, "x", share))

fits <- read.csv("models/fits.csv")
for (number in seq_len(nrow(fits))) {
  case <- fits[number, ]
  d <- load_study(case$study)
  fit <- fit_model(readLines(sprintf("models/%s.lav", case$model)), d, case$missing, strsplit(case$ordered, " ")[[1]])
  keep_fit("", number, fit)
  r2 <- inspect(fit, "r2")
  keep("path_r2", fit = number, variable = names(r2), r2 = as.vector(r2))
  if (case$model %in% c("latent", "mediation")) {
    # lavaan also offers to make a predictor an outcome, and to free an ordered item's scale. We do not.
    offers <- modindices(fit, sort. = TRUE)
    top <- head(subset(offers, !lhs %in% lavNames(fit, "ov.x") & lhs != rhs), 6)
    # For a loop between ordered items, lavaan's derivative disagrees with the slope of its own chi-square.
    if (nzchar(case$ordered)) top <- subset(top, !(lhs == "m" & op == "~" & rhs == "y"))
    mi_clustered <- sapply(paste(top$lhs, top$op, top$rhs), function(addition) clustered_index(fit, d, addition))
    keep("modifications", fit = number, top[c("lhs", "op", "rhs", "mi", "epc")], mi_clustered,
         p = pchisq(mi_clustered, 1, lower.tail = FALSE))
  }
}

models <- readLines("models/syntax.txt")
for (number in seq_along(models)) keep_fit("syntax_", number, suppressWarnings(fit_model(models[number], load_study("items"))))

save_tables()
