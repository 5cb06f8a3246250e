# R's results for the simulated studies in data/. Run from this folder: Rscript expected.R
# Debian: r-cran-{lavaan,lmertest,emmeans,ordinal,clubsandwich,psych}. expected/versions.csv has the versions used.
packages <- c("lavaan", "lmerTest", "emmeans", "ordinal", "clubSandwich")
for (package in packages) suppressMessages(library(package, character.only = TRUE))
emm_options(lmer.df = "satterthwaite")

found <- list()
keep <- function(table, ...) found[[table]] <<- rbind(found[[table]], data.frame(..., row.names = NULL))
load_study <- function(name) {
  d <- read.csv(sprintf("data/simulated-%s.csv", name))
  d <- d[rowSums(!is.na(d[-(1:3)])) > 1, ]  # a row with nothing but logins is no rating
  transform(d, B = +(condition == "B"), C = +(condition == "C"), condition = factor(condition),
            participant = factor(participant), position = factor(position))
}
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

classical <- function(study, measure, d) {
  if (study == "between") {
    h <- kruskal.test(answer ~ condition, d)
    keep("classical", study, measure, test = "Kruskal-Wallis", statistic = h$statistic, p = h$p.value, p_corrected = NA)
  }
  if (study == "balanced") {
    wide <- unclass(xtabs(answer ~ participant + condition, d))
    f <- anova(lm(wide ~ 1), X = ~1, test = "Spherical")[1, ]
    keep("classical", study, measure, test = "repeated-measures ANOVA", statistic = f$F, p = f$`Pr(>F)`, p_corrected = f$`G-G Pr`)
    q <- friedman.test(wide)
    keep("classical", study, measure, test = "Friedman", statistic = q$statistic, p = q$p.value, p_corrected = NA)
  }
}

relate <- function(study, x, y, d) {
  d <- na.omit(data.frame(d[c("participant", "condition")], u = d[[x]], v = d[[y]]))
  less <- function(values, group) values - ave(values, group)
  r <- c(spearman = cor(d$u, d$v, method = "spearman"),
         adjusted = cor(less(rank(d$u), d$condition), less(rank(d$v), d$condition)),
         within = if (study != "between") cor(less(d$u, d$participant), less(d$v, d$participant)))
  keep("correlations", study, x, y, kind = names(r), estimate = r)
  fit <- lm(v ~ u + I(u^2), d)
  t <- coef_test(fit, "CR2", cluster = d$participant)[3, ]
  keep("quadratic", study, x, y, b0 = coef(fit)[1], b1 = coef(fit)[2], b2 = t$beta, se_b2 = t$SE, df = t$df, p_b2 = t$p_Satt)
}

for (study in c("balanced", "incomplete", "between", "small", "gappy", "zero-variance")) {
  whole <- load_study(study)
  for (measure in c("x", "m", "y")) {
    d <- subset(transform(whole, answer = whole[[measure]]), !is.na(answer))
    each <- function(f) as.vector(tapply(d$answer, d$condition, f))
    keep("descriptives", study, measure, condition = levels(d$condition), n = each(length), mean = each(mean), sd = each(sd))
    compare(study, measure, d)
    if (study == "incomplete") compare(study, measure, d, c("position", "logins"))
    classical(study, measure, d)
  }
  relate(study, "x", "m", whole)
  relate(study, "m", "y", whole)
  d <- na.omit(whole)
  t <- coef_test(lm(y ~ m + logins, d), "CR2", cluster = d$participant)[-1, ]
  keep("small_sample", study, lhs = "y", op = "~", rhs = c("m", "logins"), se_adjusted = t$SE, df = t$df, p = t$p_Satt)
}

for (study in c("items", "items-gappy")) {
  d <- load_study(study)
  own <- function(measure) d[paste0(measure, 1:3)]
  for (measure in c("a", "b", "c")) {
    a <- psych::alpha(own(measure))
    fit <- cfa(paste("f =~", paste(names(own(measure)), collapse = "+")), d, std.lv = TRUE, missing = "fiml")
    loadings <- sum(inspect(fit, "est")$lambda)
    standardised <- as.vector(inspect(fit, "std")$lambda)
    limits <- if (study == "items") psych::alpha.ci(a$total$raw_alpha, nrow(d), 3, digits = 8) else list(lower.ci = NA, upper.ci = NA)
    keep("reliability", study, measure, alpha = a$total$raw_alpha, alpha_low = limits$lower.ci, alpha_high = limits$upper.ci,
         omega = loadings^2 / (loadings^2 + sum(inspect(fit, "est")$theta)), ave = mean(standardised^2))
    keep("items", study, item = names(own(measure)), item_rest = a$item.stats$r.drop,
         alpha_without = a$alpha.drop$raw_alpha, loading = standardised)
  }
  r <- abs(cor(cbind(own("a"), own("b")), use = "pairwise"))
  inner <- function(block) mean(block[upper.tri(block)])
  keep("htmt", study, x = "a", y = "b", htmt = mean(r[1:3, 4:6]) / sqrt(inner(r[1:3, 1:3]) * inner(r[4:6, 4:6])))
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

keep("versions", package = c("R", packages, "psych"),
     version = c(format(getRversion()), sapply(c(packages, "psych"), function(p) format(packageVersion(p)))))
for (name in names(found)) {
  table <- rapply(found[[name]], signif, "numeric", how = "replace", digits = 9)
  write.csv(table, sprintf("expected/%s.csv", name), row.names = FALSE, na = "", quote = FALSE)
}
