# Factors, moderators, stimuli and the other kinds of measure.
source("common.R")
options(contrasts = c("contr.sum", "contr.poly"))

read_experiment <- function(name) {
  d <- read.csv(sprintf("data/simulated-%s.csv", name), stringsAsFactors = TRUE)
  transform(d, participant = factor(participant), stimulus = factor(stimulus))
}
families <- list(clicked = quasibinomial, queries = quasipoisson, seconds = quasipoisson)
fit_model <- function(measure, terms, d) {
  if (measure == "rating") return(suppressMessages(lmer(reformulate(c(terms, "(1 | participant)"), measure), d)))
  do.call(glm, list(reformulate(terms, measure), family = families[[measure]], data = d))
}

# With sum coding, a type III test is the test of a term's own coefficients.
keep_terms <- function(case, measure, fit, robust, wanted) {
  term_of <- c("", attr(terms(fit), "term.labels"))[attr(model.matrix(fit), "assign") + 1]
  for (term in wanted) {
    w <- Wald_test(fit, constrain_zero(which(term_of == term)), robust, test = "HTZ")
    keep("effects", case, measure, term, f = w$Fstat, df1 = w$df_num, df2 = w$df_denom, p = w$p_val)
  }
}
level_columns <- function(estimate, se, df, levels) {
  half_width <- qtukey(0.95, levels, df) / sqrt(2) * se
  data.frame(estimate, se, df, ci_low = estimate - half_width, ci_high = estimate + half_width,
             p = ptukey(abs(estimate / se) * sqrt(2), levels, df, lower.tail = FALSE))
}
keep_levels <- function(table, case, measure, fit, robust, d, factor, by = NULL, at = list(), label = identity) {
  differences <- pairs(suppressMessages(emmeans(fit, factor, by = by, at = at, data = d)))
  s <- linear_contrast(fit, robust, unname(differences@linfct))
  sides <- do.call(rbind, strsplit(as.character(differences@grid$contrast), " - "))
  keep(table, case, measure, factor, at = if (is.null(by)) "" else label(differences@grid[[by]]), a = sides[, 1], b = sides[, 2],
       level_columns(s$Est, s$SE, s$df, nlevels(d[[factor]])))
}

# The degrees of freedom of a count or duration are the fewest of three: Bell and McCaffrey's, the same with each person
# weighted by their level, and those from the people's own contributions.
keep_long_tails <- function(measure, fit, robust, d) {
  x <- model.matrix(fit) * sqrt(weights(fit, "working"))
  e <- residuals(fit, "pearson")
  level <- ave(d[[measure]], d$participant) / ave(fitted(fit), d$participant) + 0.01
  weighted <- lm(e ~ 0 + I(x * sqrt(level)))
  by_level <- vcovCR(weighted, d$participant, "CR2")
  adjustments <- attr(vcovCR(lm(e ~ 0 + x), d$participant, "CR2"), "adjustments")
  influence <- t(sapply(levels(d$participant), function(person) {
    own <- d$participant == person
    solve(crossprod(x), t(x[own, , drop = FALSE])) %*% adjustments[[person]] %*% e[own]
  }))
  eta <- function(contrasts) {
    q <- nrow(contrasts)
    z <- influence %*% t(contrasts) %*% solve(chol(contrasts %*% crossprod(influence) %*% t(contrasts)))
    products <- apply(z, 1, tcrossprod)
    observed <- q * (q + 1) / (nrow(z) * sum(apply(matrix(products, q^2), 1, var)))
    usual <- Wald_test(fit, contrasts, robust, test = "HTZ")$df_denom + q - 1
    c(usual, Wald_test(weighted, contrasts, by_level, test = "HTZ")$df_denom + q - 1, observed)
  }

  differences <- pairs(emmeans(fit, c("group", "time"), data = d))
  for (pair in c(1, 2, 4)) {
    difference <- unname(differences@linfct[pair, , drop = FALSE])
    s <- linear_contrast(fit, robust, difference)
    b <- c("treated / t1", "control / t2", "", "control / t3")[pair]
    keep("long_tails", measure, a = "control / t1", b, estimate = s$Est, se = s$SE, df = min(eta(difference)),
         smallest = which.min(eta(difference)))
  }
  for (term in 2:3) {
    contrasts <- diag(ncol(x))[attr(model.matrix(fit), "assign") == term, ]
    least <- min(eta(contrasts))
    wald <- Wald_test(fit, contrasts, robust, test = "chi-sq")$Fstat
    f <- wald * (least - 1) / least
    keep("effects", case = "mixed", measure, term = attr(terms(fit), "term.labels")[term], f, df1 = 2, df2 = least - 1,
         p = pf(f, 2, least - 1, lower.tail = FALSE))
  }
}

d <- read_experiment("mixed")
for (measure in c("rating", names(families))) {
  fit <- fit_model(measure, "group * time", d)
  robust <- vcovCR(fit, d$participant, "CR2")
  if (measure %in% c("queries", "seconds")) {
    keep_long_tails(measure, fit, robust, d)
    next
  }
  keep_terms("mixed", measure, fit, robust, c("group", "time", "group:time"))
  keep_levels("simple_effects", "mixed", measure, fit, robust, d, "group", "time")
  keep_levels("simple_effects", "mixed", measure, fit, robust, d, "time", "group")
  keep_levels("main_effects", "mixed", measure, fit, robust, d, "time")
  cells <- emmeans(fit, c("group", "time"), data = d)
  m <- linear_contrast(fit, robust, unname(cells@linfct))
  back <- if (measure == "rating") identity else family(fit)$linkinv
  keep("cell_means", measure, condition = paste(cells@grid$group, cells@grid$time, sep = " / "), mean = back(m$Est),
       ci_low = back(m$CI_L), ci_high = back(m$CI_U), se = m$SE * if (measure == "rating") 1 else family(fit)$mu.eta(m$Est))
}

# Moderators. The numeric one is shown one SD from the mean over people.
of_people <- d$openness[!duplicated(d$participant)]
probes <- mean(of_people) + c(-1, 1) * sd(of_people)
for (measure in c("rating", "clicked")) {
  fit <- fit_model(measure, "group * time * openness", d)
  robust <- vcovCR(fit, d$participant, "CR2")
  keep_terms("moderated", measure, fit, robust, c("group:openness", "time:openness", "group:time:openness"))
  keep_levels("simple_effects", "moderated", measure, fit, robust, d, "time", "openness", list(openness = probes),
              function(at) sprintf("%s openness (%.3g)", ifelse(at < mean(probes), "low", "high"), at))
}
fit <- fit_model("rating", "group * time * region", d)
robust <- vcovCR(fit, d$participant, "CR2")
keep_terms("moderated", "rating", fit, robust, c("group:region", "time:region", "group:time:region"))
keep_levels("simple_effects", "moderated", "rating", fit, robust, d, "group", "region", label = function(at) paste("region =", at))

# Without the cell control / t3, group is inestimable, and the other terms keep their contrast of t1 with t2.
d <- transform(subset(d, group == "treated" | time != "t3"), cell = droplevels(interaction(time, group)))
fit <- fit_model("rating", "0 + cell", d)
robust <- vcovCR(fit, d$participant, "CR2")
for (term in c("time", "group:time")) {
  w <- Wald_test(fit, rbind(c(1, -1, if (term == "time") c(1, -1) else c(-1, 1), 0)), robust, test = "HTZ")
  keep("effects", case = "empty", measure = "rating", term, f = w$Fstat, df1 = w$df_num, df2 = w$df_denom, p = w$p_val)
}

# Crossed random effects.
keep_crossed <- function(case, formula, d) {
  fit <- suppressMessages(lmer(formula, d, control = lmerControl(optimizer = "bobyqa")))
  a <- anova(fit)
  keep("effects", case, measure = "rating", term = rownames(a), f = a$`F value`, df1 = a$NumDF, df2 = a$DenDF, p = a$`Pr(>F)`)
  s <- summary(pairs(suppressMessages(emmeans(fit, "time"))))
  parts <- as.data.frame(VarCorr(fit))
  keep("crossed", case, estimate = s$estimate, se = s$SE, df = s$df, stimulus = parts$vcov[parts$grp == "stimulus"], residual = sigma(fit)^2)
}
d <- transform(read_experiment("stimuli"), control = +(group == "control"), treated = +(group == "treated"))
keep_crossed("crossed", rating ~ time + (1 | participant) + (1 | participant:time) + (1 | stimulus) + (1 | stimulus:time), d)
keep_crossed("nested", rating ~ time + (1 | participant) + (1 | participant:time) + (1 | stimulus), transform(d, stimulus = stimulus:time))
keep_crossed("factorial", rating ~ group * time + (0 + control | participant) + (0 + treated | participant) + (1 | participant:time) +
               (1 | stimulus) + (1 | stimulus:group) + (1 | stimulus:time) + (1 | stimulus:group:time), d)

# The two-way sandwich on the linearised model.
for (measure in c("clicked", "queries")) {
  fit <- fit_model(measure, "0 + time", d)
  x <- model.matrix(fit) * sqrt(weights(fit, "working"))
  e <- residuals(fit, "pearson")
  errors <- two_way(x, e, d, rbind(c(1, -1)))
  keep("two_way", measure, estimate = coef(fit)[1] - coef(fit)[2], errors)
}

save_tables()
