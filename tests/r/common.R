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

save_tables <- function() {
  for (name in names(found)) {
    table <- rapply(found[[name]], signif, "numeric", how = "replace", digits = 9)
    write.csv(table, sprintf("expected/%s.csv", name), row.names = FALSE, na = "", quote = FALSE)
  }
}
