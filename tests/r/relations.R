# Correlations and curves.
source("common.R")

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

for (study in designs) {
  whole <- load_study(study)
  relate(study, "x", "m", whole)
  relate(study, "m", "y", whole)
}

save_tables()
