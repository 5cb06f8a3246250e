# Choices and the table of participants. Also needs r-cran-{bradleyterry2,survival}.
source("common.R")
for (package in c("BradleyTerry2", "survival")) suppressMessages(library(package, character.only = TRUE))
options <- LETTERS[1:4]
pairs <- combn(4, 2)
load_table <- function(name) read.csv(sprintf("data/simulated-%s.csv", name))
dummies <- function(option) outer(option, options[-1], "==") * 1
pair_contrasts <- function(columns) {
  worths <- rbind(0, diag(columns)[1:3, ])
  worths[pairs[1, ], ] - worths[pairs[2, ], ]
}

# CR2 for the least-squares problem that a likelihood becomes at its maximum.
robust_tests <- function(estimate, x, residual, person) {
  linear <- lm(drop(x %*% estimate) + residual ~ 0 + x)
  covariance <- vcovCR(linear, cluster = person, type = "CR2")
  contrasts <- pair_contrasts(ncol(x))
  tests <- linear_contrast(linear, covariance, contrasts, test = "Satterthwaite")
  t <- abs(tests$Est / tests$SE)
  half_width <- qtukey(0.95, 4, tests$df) / sqrt(2) * tests$SE
  centred <- (diag(4) - 1 / 4) %*% rbind(0, diag(ncol(x))[1:3, ])
  list(
    pairs = data.frame(log_odds = drop(contrasts %*% estimate), se = tests$SE, df = tests$df,
                       ci_low = tests$Est - half_width, ci_high = tests$Est + half_width,
                       p = ptukey(t * sqrt(2), 4, tests$df, lower.tail = FALSE), p_unadjusted = 2 * pt(-t, tests$df)),
    omnibus = Wald_test(linear, diag(ncol(x))[1:3, ], covariance, test = "HTZ"),
    worths = linear_contrast(linear, covariance, centred, test = "Satterthwaite"),
    last = linear_contrast(linear, covariance, diag(ncol(x))[ncol(x), , drop = FALSE], test = "Satterthwaite", p_values = TRUE)
  )
}

keep_tests <- function(name, tests, model_covariance, t_ordinal = NA) {
  contrasts <- pair_contrasts(ncol(model_covariance))
  keep("choices", data = name, a = options[pairs[1, ]], b = options[pairs[2, ]], tests$pairs,
       se_model = sqrt(diag(contrasts %*% model_covariance %*% t(contrasts))), t_ordinal = t_ordinal)
  with(tests$omnibus, keep("choice_omnibus", data = name, f = Fstat, df1 = df_num, df2 = df_denom, p = p_val))
  with(tests$worths, keep("choice_worths", data = name, option = options, log_worth = Est, se = SE, ci_low = CI_L, ci_high = CI_U))
}

side_by_side <- function(name, d, points, side = TRUE) {
  d$share <- (points - d$answer) / (points - 1)
  left <- data.frame(option = factor(d$left, options), on_left = 1)
  right <- data.frame(option = factor(d$right, options), on_left = 0)
  formula <- if (side) ~ option + on_left else ~ option
  # BTm warns of shares that are not whole wins.
  model <- suppressWarnings(BTm(cbind(d$share, 1 - d$share), left, right, formula, id = "option", epsilon = 1e-12))
  x <- cbind(dummies(d$left) - dummies(d$right), if (side) 1)
  p <- fitted(model)
  tests <- robust_tests(coef(model), x * sqrt(p * (1 - p)), (d$share - p) / sqrt(p * (1 - p)), d$id)
  if (side) with(tests$last, keep("choice_sides", data = name, log_odds = Est, se = SE, df = df, ci_low = CI_L, ci_high = CI_U, p = p_val))
  keep_tests(name, tests, vcov(model), if (points > 3) ordinal_t(d, x) else NA)
}

# The cumulative-logit model with symmetric thresholds, with a sandwich by person. It is another method,
# so only its t values can be compared.
ordinal_t <- function(d, x) {
  worths <- x[, 1:3]
  model <- clm(factor(-d$answer) ~ worths, threshold = "symmetric")
  log_likelihoods <- function(theta) {
    cuts <- c(-Inf, model$tJac %*% head(theta, -3), Inf)
    eta <- drop(worths %*% tail(theta, 3))
    log(plogis(cuts[7 - d$answer] - eta) - plogis(cuts[6 - d$answer] - eta))
  }
  influence <- rowsum(numDeriv::jacobian(log_likelihoods, coef(model)), d$id) %*% vcov(model)
  covariance <- crossprod(influence[, tail(seq_along(coef(model)), 3)]) * nrow(influence) / (nrow(influence) - 1)
  contrasts <- pair_contrasts(3)
  drop(contrasts %*% model$beta) / sqrt(diag(contrasts %*% covariance %*% t(contrasts)))
}

# `d` has a row per option and occasion. Several options may be chosen on one occasion.
conditional_logit <- function(name, d) {
  x <- dummies(d$option)
  model <- clogit(d$chosen ~ x + strata(d$occasion), method = "breslow", control = coxph.control(eps = 1e-11))
  odds <- exp(drop(x %*% coef(model)))
  p <- odds / ave(odds, d$occasion, FUN = sum)
  expected <- p * ave(d$chosen, d$occasion, FUN = sum)
  centred <- x - apply(x * p, 2, function(column) ave(column, d$occasion, FUN = sum))
  keep_tests(name, robust_tests(coef(model), centred * sqrt(expected), (d$chosen - expected) / sqrt(expected), d$id), vcov(model))
}

side_by_side("two-way", load_table("two-way"), 3)
side_by_side("scale", load_table("scale"), 5)

picks <- load_table("pick")
offered <- unlist(picks[1:3])
conditional_logit("pick", data.frame(id = picks$id, occasion = seq_len(nrow(picks)), option = offered, chosen = +(offered == picks$pick), row.names = NULL))

ranks <- as.matrix(load_table("ranks")[1:4])
ranks[is.na(ranks)] <- Inf
stages <- NULL
broken <- NULL
for (id in seq_len(nrow(ranks))) {
  own <- ranks[id, ]
  for (rank in unique(own[is.finite(own)])) {
    if (sum(own >= rank) > 1) {
      stages <- rbind(stages, data.frame(id, occasion = paste(id, rank), option = options[own >= rank], chosen = +(own[own >= rank] == rank)))
    }
  }
  first <- own[pairs[1, ]]
  second <- own[pairs[2, ]]
  compared <- data.frame(id, left = options[pairs[1, ]], right = options[pairs[2, ]], answer = 2 + (first > second) - (first < second))
  broken <- rbind(broken, compared[is.finite(pmin(first, second)), ])
}
conditional_logit("ranks", stages)
side_by_side("ranks in pairs", broken, 3, side = FALSE)

people <- load_table("people")
largest <- function(means, variances) max(abs(outer(means, means, "-")) / sqrt(outer(variances, variances, "+") / 2))
largest_in_shares <- function(counts) max(apply(prop.table(counts, 1), 2, function(s) largest(s, s * (1 - s))))
keep_balance <- function(groups, variable, test, size) {
  keep("balance", groups, variable, statistic = c(test$statistic, NA)[1], p = test$p.value, std_difference = size)
}
keep_balance("ABC", "age", kruskal.test(age ~ group, people), with(people, largest(tapply(age, group, mean), tapply(age, group, var))))
gender <- table(people$group, people$gender)
region <- table(people$group, people$region)
keep_balance("ABC", "gender", chisq.test(gender), largest_in_shares(gender))
keep_balance("AB", "gender", fisher.test(gender[1:2, ]), largest_in_shares(gender[1:2, ]))
set.seed(1)
keep_balance("ABC", "region", chisq.test(region, simulate.p.value = TRUE, B = 1e6), largest_in_shares(region))
save_tables()
