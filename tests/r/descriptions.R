# Descriptives, classical tests and reliability.
source("common.R")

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

for (study in designs) {
  whole <- load_study(study)
  for (measure in c("x", "m", "y")) {
    d <- subset(transform(whole, answer = whole[[measure]]), !is.na(answer))
    each <- function(f) as.vector(tapply(d$answer, d$condition, f))
    keep("descriptives", study, measure, condition = levels(d$condition), n = each(length), mean = each(mean), sd = each(sd))
    classical(study, measure, d)
  }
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

save_tables()
