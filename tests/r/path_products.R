# Products in path models: latent ones by semTools' indProd(), and conditional effects as lavaan's := gives them.
# Debian: r-cran-semtools, beside the packages of common.R.
source("common.R")
suppressMessages(library(semTools))

fit_model <- function(model, d) {
  how <- if (anyDuplicated(d$participant)) list(cluster = "participant") else list(estimator = "MLR")
  do.call("sem", c(list(model, data = d, missing = if (anyNA(d[lavNames(lavaanify(model))])) "fiml.x" else "listwise"), how))
}

# lavaan's names cannot hold a colon, so a dot stands for it.
keep_fit <- function(case, fit) {
  e <- subset(parameterEstimates(fit, standardized = TRUE), op %in% c("~", "~~", "=~"))
  keep("product_paths", case, lhs = chartr(".", ":", e$lhs), op = e$op, rhs = chartr(".", ":", e$rhs),
       estimate = e$est, se = e$se, std = e$std.all)
  keep_indices("product_fit", case, fit)
}
keep_indices <- function(table, case, fit) {
  indices <- c("chisq", "chisq.scaled", "df", "cfi", "rmsea", "srmr")
  keep(table, case, index = chartr(".", "_", indices), value = fitMeasures(fit)[indices])
}

# Each effect is named kind_level.
keep_effects <- function(case, model, d, effects) {
  fit <- fit_model(paste(c(model, paste(names(effects), ":=", effects)), collapse = "\n"), d)
  e <- subset(parameterEstimates(fit), op == ":=")
  set.seed(1)
  limits <- monteCarloCI(fit, nRep = 2e5)
  keep("conditional_effects", case, kind = sub("_.*", "", e$lhs), level = sub(".*_", "", e$lhs), estimate = e$est,
       se = e$se, ci_low = limits$ci.lower, ci_high = limits$ci.upper)
}
at <- function(formula, w) gsub("W", sprintf("(%.10f)", w), formula)
centred <- function(values) values - mean(values, na.rm = TRUE)

a <- c("a1", "a2", "a3")
b <- c("b1", "b2", "b3")
factors <- "fa =~ a1 + a2 + a3; fb =~ b1 + b2 + b3; fc =~ c1 + c2 + c3"

# Two latent sides.
d <- indProd(load_study("items"), a, b)
model <- paste(factors, "; fa.fb =~ a1.b1 + a2.b2 + a3.b3; fc ~ p*fa + fb + q*fa.fb")
fit <- fit_model(model, d)
keep_fit("latent", fit)
keep_indices("product_judged_fit", "latent", fit_model(paste(factors, "; fc ~ fa + fb"), d))
spread <- sqrt(lavInspect(fit, "cov.lv")["fb", "fb"])
keep_effects("latent", model, d, c(slope_low = at("p + q*W", -spread), slope_high = at("p + q*W", spread)))

# A latent mediator with an observed moderator, and missing answers.
d <- load_study("items-gappy")
d <- indProd(transform(d, x2 = x, x3 = x), b, c("x", "x2", "x3"), namesProd = paste0(b, ".x"))
model <- paste(factors, "; fb.x =~ b1.x + b2.x + b3.x; fb ~ r*fa; fc ~ p*fb + x + q*fb.x",
               "; fa ~~ x + fb.x; x ~~ fb.x; fb.x ~~ fb")
keep_fit("mediator", fit_model(model, d))
spread <- sd(d$x)
keep_effects("mediator", model, d, c(
  slope_low = at("p + q*W", -spread), slope_high = at("p + q*W", spread),
  indirect_low = at("r*(p + q*W)", -spread), indirect_high = at("r*(p + q*W)", spread), index_ = "r*q"))

# Two dummies of the condition as moderators, with repeated answers. Products of one item share its error.
d <- load_study("items-repeated")
d <- indProd(d, a, c("B", "C"), match = FALSE)
model <- "fa =~ a1 + a2 + a3; fc =~ c1 + c2 + c3; fa.B =~ a1.B + a2.B + a3.B; fa.C =~ a1.C + a2.C + a3.C
          fc ~ p*fa + B + C + q*fa.B + r*fa.C
          a1.B ~~ a1.C; a2.B ~~ a2.C; a3.B ~~ a3.C; fa + fa.B + fa.C ~~ B + C; B ~~ C"
keep_fit("dummies", fit_model(model, d))
first <- sprintf("p - q*%.10f - r*%.10f", mean(d$B), mean(d$C))
keep_effects("dummies", model, d, c(slope_A = first, slope_B = paste(first, "+ q"), slope_C = paste(first, "+ r")))

# Three items against two make two pairs, with equal loadings.
d <- indProd(load_study("items"), a[1:2], b[1:2])
keep_fit("two pairs", fit_model("fa =~ a1 + a2 + a3; fb =~ b1 + b2; fa.fb =~ a1.b1 + 1*a2.b2; c1 ~ fa + fb + fa.fb", d))

# Observed variables. The logins have so long a tail that the mean less 1 SD is below the lowest.
d <- load_study("items")
d$x.logins <- centred(d$x) * centred(d$logins)
low <- max(-sd(d$logins), min(centred(d$logins)))
keep_effects("first stage", "m ~ p*x + logins + q*x.logins; y ~ r*m + x", d, c(
  slope_low = at("p + q*W", low), slope_high = at("p + q*W", sd(d$logins)),
  indirect_low = at("r*(p + q*W)", low), indirect_high = at("r*(p + q*W)", sd(d$logins)), index_ = "q*r"))

# One category against the others moderates both steps.
d <- transform(d, x.B = centred(x) * centred(B), m.B = centred(m) * centred(B))
both <- "(p + q*W)*(r + s*W)"
keep_effects("both stages", "m ~ p*x + B + q*x.B; y ~ r*m + B + s*m.B; m.B ~ 1", d, c(
  indirect_others = at(both, -mean(d$B)), indirect_B = at(both, 1 - mean(d$B)),
  index_B = paste(at(both, 1 - mean(d$B)), "-", at(both, -mean(d$B)))))

# Simple slopes are contrasts, as clubSandwich tests them.
d <- load_study("small")
slopes <- lm(y ~ 0 + condition + condition:x, d)
t <- coef_test(slopes, "CR2", cluster = d$participant)[5:8, ]
keep("simple_slopes", level = levels(d$condition), estimate = t$beta, se_adjusted = t$SE, df = t$df, p = t$p_Satt)

# The test on ranks: an ordered probit model on normal scores, with a sandwich by person.
normal_scores <- function(values) {
  upper <- qnorm(ecdf(values)(values))
  lower <- qnorm((rank(values, ties.method = "min") - 1) / length(values))
  (dnorm(lower) - dnorm(upper)) / (pnorm(upper) - pnorm(lower))
}
d <- transform(load_study("items"), x = normal_scores(x), m = normal_scores(m))
probit <- clm(factor(y) ~ x * m, data = d, link = "probit")
se <- sqrt(sandwich::sandwich(MASS::polr(factor(y) ~ x * m, d, method = "probit", Hess = TRUE))["x:m", "x:m"])
keep("rank_tests", rhs = "x:m", z = coef(probit)[["x:m"]] / se)

# For a count, least squares on normal scores. The larger of two p values counts.
d <- transform(load_study("incomplete"), x = normal_scores(x), y = normal_scores(y), logins = normal_scores(round(logins)))
line <- lm(y ~ x + logins, d)
robust <- coef_test(line, "CR2", cluster = d$participant)$p_Satt
keep("rank_slopes", rhs = c("x", "logins"), p_ranks = pmax(robust, coef(summary(line))[, 4])[-1])

save_tables()
