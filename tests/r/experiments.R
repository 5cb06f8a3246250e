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

# A duration's degrees of freedom are the fewer of Bell and McCaffrey's, and Satterthwaite's from the people's own contributions.
keep_duration <- function(fit, robust, d) {
  difference <- unname(pairs(emmeans(fit, c("group", "time"), data = d))@linfct[1, , drop = FALSE])
  s <- linear_contrast(fit, robust, difference)
  x <- model.matrix(fit) * sqrt(weights(fit, "working"))
  e <- residuals(fit, "pearson")
  adjustments <- attr(vcovCR(lm(e ~ 0 + x), d$participant, "CR2"), "adjustments")
  contributions <- sapply(levels(d$participant), function(person) {
    own <- d$participant == person
    drop(difference %*% solve(crossprod(x), t(x[own, , drop = FALSE])) %*% adjustments[[person]] %*% e[own])^2
  })
  observed <- 2 * sum(contributions)^2 / (length(contributions) * var(contributions))
  keep("duration", measure = "seconds", a = "control / t1", b = "treated / t1", estimate = s$Est, se = s$SE, df = min(s$df, observed), df_usual = s$df)
}

d <- read_experiment("mixed")
for (measure in c("rating", names(families))) {
  fit <- fit_model(measure, "group * time", d)
  robust <- vcovCR(fit, d$participant, "CR2")
  if (measure == "seconds") {
    keep_duration(fit, robust, d)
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
