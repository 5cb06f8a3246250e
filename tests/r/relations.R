# Correlations and curves.
source("common.R")

# The error of a correlation comes from a route of its own here: the derivative of the weighted statistic by each
# person's weight, which is that person's influence.
weighted_ranks <- function(values, w) sapply(values, function(v) sum(w[values < v]) + sum(w[values == v]) / 2)
correlation <- function(d, kind) {
  design <- intersect(c("condition", "position", "shared"), names(d))
  terms <- switch(kind, spearman = "1", adjusted = design, within = c("participant", design))
  x <- model.matrix(reformulate(Filter(function(term) term == "1" || nlevels(factor(d[[term]])) > 1, terms)), d)
  residuals_at <- function(w) {
    values <- cbind(d$u, d$v)
    if (kind != "within") values <- apply(values, 2, weighted_ranks, w)
    lm.wfit(x, values, w)$residuals
  }
  r_at <- function(w) cov.wt(residuals_at(w), w, cor = TRUE, center = FALSE)$cor[1, 2]
  one <- rep(1, nrow(d))
  e <- residuals_at(one)
  r <- r_at(one)
  people <- levels(droplevels(d$participant))
  influence <- sapply(people, function(p) (r_at(one + 1e-5 * (d$participant == p)) - r_at(one - 1e-5 * (d$participant == p))) / 2e-5)
  leverage <- rowsum(rowMeans(sweep(e^2, 2, colSums(e^2), "/")), droplevels(d$participant))[, 1]
  residual_df <- nrow(d) - qr(x)$rank
  unadjusted_df <- nrow(d) - if (kind == "within") length(people) else 1
  se <- sqrt(length(people) * var(influence / sqrt(1 - leverage)) * unadjusted_df / residual_df) / (1 - r^2)
  df <- min(sum(leverage > 1e-12), residual_df) - 1
  if (!is.null(d$shared)) {  # the stimuli add a variance of their own
    of_rows <- sapply(seq_along(one), function(i) (r_at(replace(one, i, 1 + 1e-5)) - r_at(replace(one, i, 1 - 1e-5))) / 2e-5) / (1 - r^2)
    if (kind == "within") {  # a row also moves its person's means: delete it, and centre their other rows again
      unit <- sweep(e, 2, sqrt(colSums(e^2)), "/")
      score <- function(v) sum(v[, 1] * v[, 2] - r * rowSums(v^2) / 2)
      of_rows <- sapply(seq_along(one), function(i) {
        own <- which(d$participant == d$participant[i])
        score(unit[own, ]) - score(scale(unit[setdiff(own, i), ], scale = FALSE))
      }) / (1 - r^2)
    }
    clustered <- function(by) length(unique(by)) * var(rowsum(of_rows, by)[, 1])
    variance <- se^2 + max(clustered(d$stimulus) - clustered(paste(d$participant, d$stimulus)), 0)
    df <- variance^2 / (se^4 / df + clustered(d$stimulus)^2 / (length(unique(d$stimulus)) - 1))
    se <- sqrt(variance)
  }
  limits <- tanh(atanh(r) + qt(c(0.025, 0.975), df) * se)
  data.frame(kind, estimate = r, ci_low = limits[1], ci_high = limits[2], p = 2 * pt(-abs(atanh(r) / se), df),
             n = nrow(d), people = length(people))
}

relate <- function(study, x, y, d) {
  d <- na.omit(data.frame(d[c("participant", "condition", "position")], u = d[[x]], v = d[[y]]))
  for (kind in c("spearman", "adjusted", if (study != "between") "within")) keep("correlations", study, x, y, correlation(d, kind))

  fit <- lm(v ~ u + I(u^2), d)
  robust <- vcovCR(fit, d$participant, "CR2")
  t <- coef_test(fit, robust)[3, ]
  limits <- conf_int(fit, robust)[3, ]
  keep("quadratic", study, x, y, b0 = coef(fit)[1], b1 = coef(fit)[2], b2 = t$beta, se_b2 = t$SE, df = t$df, p_b2 = t$p_Satt,
       ci_low = limits$CI_L, ci_high = limits$CI_U, n = nrow(d))
  at <- range(d$u)
  band <- linear_contrast(fit, robust, cbind(1, at, at^2))
  keep("curves", study, x, y, at, fitted = band$Est, ci_low = band$Est - qt(0.975, t$df) * band$SE, ci_high = band$Est + qt(0.975, t$df) * band$SE)
}

for (study in designs) {
  whole <- load_study(study)
  relate(study, "x", "m", whole)
  relate(study, "m", "y", whole)
}

# The further tests of a shape. y peaks where x is near 3.
d <- transform(load_study("peak"), person = participant)
held_equal <- c("condition", "position")
p_of <- function(terms, rows) tail(coef_test(lm(reformulate(c(held_equal, terms), "y"), rows), "CR2", cluster = rows$person)$p_Satt, 1)
probit <- function(z) {
  fit <- MASS::polr(reformulate(c(held_equal, "z", "I(z^2)"), "ordered(y)"), cbind(d, z), method = "probit", Hess = TRUE, control = list(reltol = 1e-14))
  coef(fit)["I(z^2)"] / sqrt(sandwich::vcovCL(fit, cluster = d$person)["I(z^2)", "I(z^2)"])
}
cuts <- qnorm(c(0, cumsum(table(d$x)) / nrow(d)))
normal_scores <- (-diff(dnorm(cuts)) / diff(pnorm(cuts)))[d$x]
b <- coef(lm(y ~ x + I(x^2) + condition + position, d))
d$rank <- rank(d$x)
keep("shape", turning_point = -b[2] / (2 * b[3]), z_curved = min(abs(c(probit(d$x), probit(normal_scores)))),
     p_turns = max(p_of("x", subset(d, x <= 3)), p_of("x", subset(d, x >= 3))),
     p_trend = min(p_of("rank", d) / 0.8, p_of(c("rank", "I(rank^2)"), d) / 0.2))

# A simulated study with stimuli and every kind of measure. 30 people rate 6 of 12 stimuli. The last six people
# have some stimuli of their own, and two of those are shared only across conditions.
set.seed(2)
d <- data.frame(participant = rep(1:30, each = 6), position = 1:6, condition = c("A", "B"), stimulus = c(replicate(30, sample(12, 6))))
d$stimulus[c(151, 158, 163, 170, 175, 176, 145)] <- c(13, 13, 14, 14, 15, 16, 17)
latent <- function() rnorm(30, 0, 0.6)[d$participant] + rnorm(17, 0, 0.5)[d$stimulus] + rnorm(nrow(d), 0, 0.8)
x <- latent()
d$length <- round(rnorm(17), 2)[d$stimulus]
d <- transform(d, x = pmin(pmax(round(3 + x), 1), 5), y = pmin(pmax(round(3 + 0.9 * x + 0.6 * length + 0.5 * latent()), 1), 5),
               seconds = round(20 * exp(latent() + 0.4 * x)), queries = rpois(nrow(d), exp(latent())), clicked = +(latent() > 1))
d$seconds[1:3] <- c(0, 9000, 0)
write.csv(d, "data/simulated-kinds.csv", row.names = FALSE, quote = FALSE)

people_at <- function(level, rows = TRUE) ave(d$participant[rows], level[rows], FUN = function(p) length(unique(p)))
d$shared <- paste(d$stimulus, d$condition)
alone <- people_at(d$shared) == 1
d$shared[alone] <- ifelse(people_at(d$stimulus, alone) > 1, d$stimulus[alone], d$condition[alone])
d <- transform(d, participant = factor(participant), position = factor(position))
for (kind in c("adjusted", "within")) keep("stimulus_correlations", x = "x", y = "y", correlation(transform(d, u = x, v = y), kind))

# Mundlak's regression: each stimulus's means of the other columns stand in for its dummy.
trend_p <- function(columns, outcome, cluster, means_by = NULL) {
  columns <- cbind(model.matrix(~ condition + position, d)[, -1], columns)
  if (is.null(means_by)) return(tail(coef_test(lm(outcome ~ unname(columns)), "CR2", cluster = cluster)$p_Satt, 1))
  fit <- lm(outcome ~ unname(cbind(apply(columns, 2, ave, means_by), columns)))
  x <- model.matrix(fit)[, !is.na(coef(fit))]
  errors <- two_way(x, residuals(fit), transform(d, stimulus = factor(stimulus)), rbind(diag(ncol(x))[ncol(x), ]))
  2 * pt(-abs(tail(coef(fit), 1) / errors$se), errors$df)
}
trend <- function(x, ...) min(trend_p(rank(x), d$y, ...) / 0.8, trend_p(cbind(rank(x), (rank(x) - mean(rank(x)))^2), d$y, ...) / 0.2)
keep("stimulus_trends", feature = c("x", "length"),
     p_trend = c(trend(d$x, d$participant, d$shared), max(trend(d$length, d$participant), trend(d$length, d$stimulus))))

# A count over a duration, both as logarithms. The predictor's outliers go, and the outcome's move to the fences.
fences <- function(v) quantile(v, c(0.25, 0.75)) + c(-1.5, 1.5) * IQR(v)
x_offset <- median(d$seconds[d$seconds > 0]) / 10
u <- log(d$seconds + x_offset)
v <- log1p(d$queries)
inside <- data.frame(u, v = pmin(pmax(v, fences(v)[1]), fences(v)[2]), person = d$participant)[u >= fences(u)[1] & u <= fences(u)[2], ]
b <- coef_test(lm(v ~ u + I(u^2), inside), "CR2", cluster = inside$person)
keep("log_parabola", x = "seconds", y = "queries", b0 = b$beta[1], b1 = b$beta[2], b2 = b$beta[3], se_b2 = b$SE[3], n = nrow(inside), x_offset)

save_tables()
