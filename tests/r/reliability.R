# Reliability.
source("common.R")

# Feldt's interval, for the number of rows over alpha's design effect. A row's influence is found by reweighting it.
clustered_limits <- function(alpha, items, person) {
  person <- person[complete.cases(items)]
  items <- na.omit(items)
  weighted_alpha <- function(weights) {
    covariance <- cov.wt(items, weights / sum(weights), method = "ML")$cov
    1 - sum(diag(covariance)) / sum(covariance)
  }
  n <- nrow(items)
  influence <- sapply(seq_len(n), function(i) weighted_alpha(1 + 1e-4 * (seq_len(n) == i)) - weighted_alpha(rep(1, n)))
  by_person <- rowsum(influence, person)[, 1]
  design_effect <- length(by_person) * var(by_person) / (n * var(influence))
  psych::alpha.ci(alpha, min(n, max(n / design_effect, length(by_person))), ncol(items), digits = 8)
}

for (study in c("items", "items-gappy", "items-repeated")) {
  d <- load_study(study)
  measures <- list(a = paste0("a", 1:3), b = paste0("b", 1:3), c = paste0("c", 1:3), pair = c("x", "y"))
  for (measure in names(measures)) {
    names <- measures[[measure]]
    own <- d[rowSums(!is.na(d[names])) > 0, ]
    a <- psych::alpha(own[names])
    model <- paste("f =~", paste0(if (measure == "pair") "same*", names, collapse = "+"))
    fit <- cfa(model, own, std.lv = TRUE, missing = "fiml")
    loadings <- sum(inspect(fit, "est")$lambda)
    standardised <- as.vector(inspect(fit, "std")$lambda)
    limits <- clustered_limits(a$total$raw_alpha, own[names], own$participant)
    keep("reliability", study, measure, alpha = a$total$raw_alpha, alpha_low = limits$lower.ci, alpha_high = limits$upper.ci,
         omega = loadings^2 / (loadings^2 + sum(inspect(fit, "est")$theta)), ave = mean(standardised^2),
         items = length(names), n = nrow(own))
    keep("items", study, measure, item = names, item_rest = a$item.stats$r.drop,
         alpha_without = if (measure == "pair") NA else a$alpha.drop$raw_alpha, loading = standardised)
  }
  r <- abs(cor(d[unlist(measures)], use = "pairwise"))
  within <- function(measure) mean(as.dist(r[measures[[measure]], measures[[measure]]]))
  for (pair in combn(names(measures), 2, simplify = FALSE)) {
    between <- mean(r[measures[[pair[1]]], measures[[pair[2]]]])
    keep("htmt", study, x = pair[1], y = pair[2], htmt = between / sqrt(within(pair[1]) * within(pair[2])))
  }
}

save_tables()
