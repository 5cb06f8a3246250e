# Descriptives, the design check, preferences and the classical tests. This also needs afex (Debian: r-cran-afex).
source("common.R")

# A simulated study of trials: most people give one or two per condition, and two people give thirty.
set.seed(1)
on_scale <- function(x) pmin(pmax(round(x), 1), 5)
with_missing <- function(x) replace(x, runif(length(x)) < 0.1, NA)
people <- 16
trials <- c(30, 30, sample(1:2, people - 2, replace = TRUE))
uneven <- data.frame(participant = rep(1:people, 2 * trials), position = 1, condition = c("A", "B"))
leniency <- rnorm(people, 0, 0.7)[uneven$participant]
for (measure in c("x", "m", "y")) {
  uneven[[measure]] <- with_missing(on_scale(2.6 + (uneven$condition == "B") + leniency + rnorm(nrow(uneven))))
}
uneven$logins <- round(rexp(people), 2)[uneven$participant]
for (question in c("x_matters", "x_wish", "y_matters", "y_wish")) {
  centre <- if (question == "x_matters") 4 else 2.8
  uneven[[question]] <- with_missing(on_scale(rnorm(people, centre)))[uneven$participant]
}
write.csv(uneven, "data/simulated-uneven.csv", row.names = FALSE, na = "", quote = FALSE)

clustered_mean <- function(values, participant) {
  fit <- lm(values ~ 1)
  limits <- conf_int(fit, vcov = "CR2", cluster = participant)
  p <- coef_test(fit, vcov = "CR2", cluster = participant)$p_Satt
  list(mean = limits$beta, ci_low = limits$CI_L, ci_high = limits$CI_U, p = p)
}

describe <- function(study, measure, condition, cell) {
  d <- subset(cell, !is.na(answer))
  fit <- clustered_mean(d$answer, droplevels(d$participant))
  keep("descriptives", study, measure, condition, n = nrow(d), mean = mean(d$answer), sd = sd(d$answer),
       people = length(unique(d$participant)), ci_low = fit$ci_low, ci_high = fit$ci_high,
       q1 = quantile(d$answer, 0.25), median = median(d$answer), q3 = quantile(d$answer, 0.75))
  keep("design", study, measure, condition, n = nrow(d), gaps = sum(is.na(cell$answer)),
       floor = mean(d$answer == 1), ceiling = mean(d$answer == 5))
  if (study %in% c("gappy", "uneven")) {
    counts <- tabulate(d$answer, 5)
    keep("distributions", study, measure, condition, answer = 1:5, count = counts, share = proportions(counts))
  }
}

keep_test <- function(study, measure, d, test, statistic, df1, p, effect_size, df2 = NA, epsilon = NA, p_corrected = NA) {
  keep("classical", study, measure, test, statistic, df1, df2, p, effect_size, epsilon, p_corrected,
       people = length(unique(d$participant)))
}

between_people <- function(study, measure, d) {
  h <- kruskal.test(answer ~ condition, d)
  epsilon_squared <- summary(lm(rank(answer) ~ condition, d))$r.squared
  keep_test(study, measure, d, "Kruskal-Wallis", h$statistic, h$parameter, h$p.value, epsilon_squared)
}

within_people <- function(study, measure, d) {
  fit <- afex::aov_ez("participant", "answer", d, within = "condition")
  plain <- anova(fit, correction = "none", es = "ges")
  corrected <- anova(fit, correction = "GG")
  keep_test(study, measure, d, "repeated-measures ANOVA", plain$F, plain$`num Df`, plain$`Pr(>F)`, plain$ges,
            df2 = plain$`den Df`, epsilon = corrected$`num Df` / plain$`num Df`, p_corrected = corrected$`Pr(>F)`)
  q <- friedman.test(unclass(xtabs(answer ~ participant + condition, d)))
  ranks <- ave(d$answer, d$participant, FUN = rank)
  kendalls_w <- summary(lm(ranks ~ d$condition))$r.squared
  keep_test(study, measure, d, "Friedman", q$statistic, q$parameter, q$p.value, kendalls_w)
}

for (study in c(designs, "uneven")) {
  whole <- load_study(study)
  whole <- whole[rowSums(!is.na(whole[c("x", "m", "y")])) > 0, ]
  both <- crossprod(table(whole$participant, whole$condition) > 0)
  pairs <- which(upper.tri(both, diag = TRUE), arr.ind = TRUE)
  keep("overlap", study, a = rownames(both)[pairs[, 1]], b = rownames(both)[pairs[, 2]], people = both[pairs])
  for (measure in c("x", "m", "y")) {
    d <- transform(whole, answer = whole[[measure]])
    for (condition in levels(d$condition)) describe(study, measure, condition, d[d$condition == condition, ])
    if (study == "between") between_people(study, measure, subset(d, !is.na(answer)))
    if (study == "balanced") within_people(study, measure, d)
  }
}

once <- uneven[!duplicated(uneven$participant), ]
for (measure in c("x", "y")) {
  columns <- c(importance = paste0(measure, "_matters"), level = paste0(measure, "_wish"))
  for (kind in names(columns)) {
    answers <- na.omit(once[[columns[kind]]])
    limits <- t.test(answers)$conf.int
    keep("preferences", measure, kind, n = length(answers), mean = mean(answers), sd = sd(answers), ci_low = limits[1],
         ci_high = limits[2], q1 = quantile(answers, 0.25), median = median(answers), q3 = quantile(answers, 0.75))
    keep("preference_distributions", measure, kind, answer = 1:5, count = tabulate(answers, 5))
  }
  test <- t.test(once[[columns["importance"]]], once[[columns["level"]]], paired = TRUE)
  keep("preference_differences", measure, n = test$parameter + 1, difference = test$estimate,
       ci_low = test$conf.int[1], ci_high = test$conf.int[2], p = test$p.value)
  for (condition in c("A", "B")) {
    gap <- uneven[[measure]] - uneven[[columns["level"]]]
    used <- uneven$condition == condition & !is.na(gap)
    fit <- clustered_mean(gap[used], uneven$participant[used])
    keep("preference_gaps", measure, condition, n = sum(used), difference = fit$mean, ci_low = fit$ci_low,
         ci_high = fit$ci_high, p = fit$p)
  }
}
for (family in c("preference_differences", "preference_gaps")) {
  found[[family]]$p_holm <- p.adjust(found[[family]]$p, "holm")
}

# Intervals for the other kinds of measure, on the study that relations.R simulates.
kinds <- read.csv("data/simulated-kinds.csv")
for (condition in c("A", "B")) {
  d <- kinds[kinds$condition == condition, ]
  n <- nrow(d)
  for (measure in c("seconds", "queries")) {
    # clubSandwich's CR2 for a log-linear model with only an intercept
    fit <- glm(d[[measure]] ~ 1, quasipoisson, control = list(epsilon = 1e-14))
    limits <- conf_int(fit, vcov = "CR2", cluster = d$participant)
    keep("kind_intervals", measure, condition, ci_low = exp(limits$CI_L), ci_high = exp(limits$CI_U))
  }
  share <- conf_int(lm(clicked ~ 1, d), vcov = "CR2", cluster = d$participant)
  design_effect <- max(share$SE^2 / (var(d$clicked) / n), 1)
  worth <- n / design_effect * (qt(0.975, n - 1) / qt(0.975, share$df))^2
  limits <- prop.test(share$beta * worth, worth, correct = FALSE)$conf.int
  keep("kind_intervals", measure = "clicked", condition, ci_low = limits[1], ci_high = limits[2])
}

save_tables()
