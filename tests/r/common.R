# What the scripts in this folder share. Each is run from this folder, as in: Rscript paths.R
# They read the simulated studies in data/ and write R's results to expected/.
# Debian: r-cran-{lavaan,lmertest,emmeans,ordinal,clubsandwich,psych,afex,sandwich,numderiv}. expected/versions.csv has the versions used.
packages <- c("lavaan", "lmerTest", "emmeans", "ordinal", "clubSandwich")
for (package in packages) suppressMessages(library(package, character.only = TRUE))
emm_options(lmer.df = "satterthwaite")

designs <- c("balanced", "incomplete", "between", "small", "gappy", "zero-variance")
found <- list()
keep <- function(table, ...) found[[table]] <<- rbind(found[[table]], data.frame(..., row.names = NULL))
load_study <- function(name) {
  d <- read.csv(sprintf("data/simulated-%s.csv", name))
  d <- d[rowSums(!is.na(d[-(1:3)])) > 1, ]  # a row with nothing but logins is no rating
  transform(d, B = +(condition == "B"), C = +(condition == "C"), condition = factor(condition),
            participant = factor(participant), position = factor(position))
}

# The two-way sandwich, put together from clubSandwich's CR2. x and e are a linear model's design and residuals.
two_way <- function(x, e, d, difference) {
  centred <- e - ave(e, d$stimulus)
  sizes <- ave(e, d$participant, FUN = length)
  means <- ave(centred, d$participant)
  within <- sum((centred - means)^2) / (nrow(d) - nlevels(d$participant))
  between <- max(mean((means^2 - within / sizes)[!duplicated(d$participant)]), 0)
  remainder <- e - between / (between + within / sizes) * means
  linear <- lm(e ~ 0 + x)
  by_person <- linear_contrast(linear, vcovCR(linear, d$participant, "CR2"), difference)
  stimulus_cr2 <- vcovCR(linear, d$stimulus, "CR2")
  scores <- 0 * x
  for (level in levels(d$stimulus)) {
    own <- d$stimulus == level
    scores[own, ] <- attr(stimulus_cr2, "adjustments")[[level]] %*% x[own, ] * remainder[own]
  }
  root <- solve(chol(crossprod(x)))
  of_stimuli <- crossprod(rowsum(scores, d$stimulus) %*% root)
  bracket <- eigen(of_stimuli - crossprod(rowsum(scores, d$participant:d$stimulus) %*% root))
  direction <- difference %*% root
  variance <- by_person$SE^2 + sum((direction %*% bracket$vectors)^2 * pmax(bracket$values, 0))
  stimulus_variance <- drop(direction %*% of_stimuli %*% t(direction))
  df <- variance^2 / (by_person$SE^4 / by_person$df + stimulus_variance^2 / linear_contrast(linear, stimulus_cr2, difference)$df)
  data.frame(se = sqrt(variance), df)
}

save_tables <- function() {
  for (name in names(found)) {
    table <- rapply(found[[name]], signif, "numeric", how = "replace", digits = 9)
    write.csv(table, sprintf("expected/%s.csv", name), row.names = FALSE, na = "", quote = FALSE)
  }
}
