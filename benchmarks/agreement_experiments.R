# R's side of agreement_experiments.py. It writes each case's data, terms and cell means to the folder that it is given.
suppressMessages(for (package in c("afex", "lmerTest", "emmeans", "clubSandwich")) library(package, character.only = TRUE))
options(contrasts = c("contr.sum", "contr.poly"))
emm_options(lmer.df = "asymptotic")
folder <- commandArgs(trailingOnly = TRUE)[1]

robust_terms <- function(fit, d) {
  robust <- vcovCR(fit, d$id, "CR2")
  labels <- attr(terms(fit), "term.labels")
  tests <- lapply(seq_along(labels), function(term) {
    Wald_test(fit, constrain_zero(which(attr(model.matrix(fit), "assign") == term)), robust, test = "HTZ")
  })
  data.frame(term = labels, f = sapply(tests, `[[`, "Fstat"), df2 = sapply(tests, `[[`, "df_denom"))
}

satterthwaite_terms <- function(fit, d) {
  tests <- anova(fit)
  data.frame(term = rownames(tests), f = tests$`F value`, df2 = tests$DenDF)
}

save_case <- function(name, d, between, within, fit, tests) {
  terms <- tests(fit, d)
  classical <- suppressWarnings(suppressMessages(aov_ez("id", "y", d, between = between, within = within, fun_aggregate = mean)))
  terms$p_anova <- classical$anova_table[terms$term, "Pr(>F)"]
  cells <- as.data.frame(suppressMessages(emmeans(fit, c(between, within), data = d, type = "response")))
  factors <- seq_along(c(between, within))
  means <- data.frame(condition = do.call(paste, c(cells[factors], sep = " / ")), mean = cells[[length(factors) + 1]])
  for (part in c("data", "terms", "means")) {
    write.csv(list(data = d, terms = terms, means = means)[[part]], file.path(folder, paste0(name, " ", part, ".csv")), row.names = FALSE)
  }
}
crossed <- function(formula, d) suppressMessages(lmerTest::lmer(formula, d, control = lmerControl(optimizer = "bobyqa")))

d <- transform(obk.long, y = value)
save_case("obk.long", d, "treatment", "phase", lmer(y ~ treatment * phase + (1 | id), d), robust_terms)
save_case("obk.long, three factors", d, c("treatment", "gender"), "phase", lmer(y ~ treatment * gender * phase + (1 | id), d), robust_terms)

d <- transform(sk2011.1, y = response)
save_case("sk2011.1", d, "instruction", c("inference", "plausibility"), lmer(y ~ instruction * inference * plausibility + (1 | id), d), robust_terms)

d <- transform(ks2013.3, y = response, first = +(condition == levels(condition)[1]), second = +(condition == levels(condition)[2]))
fit <- crossed(y ~ condition * validity * believability + (0 + first | id) + (0 + second | id) + (1 | id:validity) +
                 (1 | id:believability) + (1 | id:validity:believability) + (1 | content) + (1 | content:condition) +
                 (1 | content:validity) + (1 | content:believability) + (1 | content:condition:validity) +
                 (1 | content:condition:believability) + (1 | content:validity:believability) +
                 (1 | content:condition:validity:believability), d)
save_case("ks2013.3", d, "condition", c("validity", "believability"), fit, satterthwaite_terms)

d <- transform(subset(fhch2010, correct), y = log_rt, first = +(task == "naming"), second = +(task == "lexdec"))
fit <- crossed(y ~ task * stimulus + (0 + first | id) + (0 + second | id) + (1 | id:stimulus) + (1 | item) + (1 | item:task), d)
save_case("fhch2010, log times", d, "task", "stimulus", fit, satterthwaite_terms)
d$y <- d$rt
save_case("fhch2010, durations", d, "task", "stimulus", glm(y ~ task * stimulus, quasipoisson, d), robust_terms)

d <- transform(VerbAgg, y = +(r2 == "Y"))
save_case("VerbAgg", d, "Gender", c("btype", "situ"), glm(y ~ Gender * btype * situ, binomial, d), robust_terms)
