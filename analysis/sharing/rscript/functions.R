# Recompute this study's main results from data.csv, and compare them with recstudy's in results.csv.
# Run it in this folder with: Rscript check.R
# It ends with status 1 if a value differs by more than results.csv allows.
#
# Part 1 has functions that are the same for every study. Part 2 has this study's models.

for (package in c("lme4", "lmerTest", "clubSandwich", "lavaan", "MASS")) {
  if (!suppressMessages(requireNamespace(package, quietly = TRUE))) {
    message("This script needs a package. Install it with: install.packages(\"", package, "\")")
    quit(status = 2)
  }
}
options(width = 200, warn = 1)

# ==== Part 1. Functions ====

# ---- Reading ----

# Every cell as text, in any locale, and without the apostrophe that keeps a spreadsheet from running it.
read_text <- function(file) {
  cells <- read.csv(file, header = FALSE, colClasses = "character", na.strings = "", encoding = "UTF-8")
  cells[] <- lapply(cells, function(text) sub("^'([=+@-])", "\\1", sub("^\ufeff", "", text)))
  list(headers = unlist(cells[1, ], use.names = FALSE), cells = cells[-1, , drop = FALSE])
}

# `texts` and `numbers` give each column's name in this script, and its header in the file.
read_data <- function(texts, numbers) {
  file <- read_text("data.csv")
  headers <- c(texts, numbers)
  if (!all(headers %in% file$headers)) stop("data.csv lacks a column: ", setdiff(headers, file$headers)[1])
  data <- setNames(file$cells[match(headers, file$headers)], names(headers))
  data[names(numbers)] <- lapply(data[names(numbers)], as.numeric)
  data$row <- seq_len(nrow(data))
  data
}

# The name of a condition, from its level of each factor.
joined <- function(levels) {
  ifelse(complete.cases(levels), do.call(paste, c(unname(as.list(levels)), sep = " / ")), NA)
}

# The mean of the items. A skipped one is the row's level plus the item's offset, both by least squares.
score <- function(items, ends = range(items, na.rm = TRUE)) {
  items <- as.matrix(items)
  items <- items[, colSums(!is.na(items)) > 0, drop = FALSE]
  answered <- !is.na(items)
  if (!any(answered)) return(rep(NA_real_, nrow(items)))
  normal <- diag(colSums(answered), ncol(items)) - crossprod(answered / sqrt(pmax(rowSums(answered), 1)))
  offsets <- drop(MASS::ginv(normal) %*% colSums(items - rowMeans(items, na.rm = TRUE), na.rm = TRUE))
  expected <- outer(rowMeans(sweep(items, 2, offsets), na.rm = TRUE), offsets, "+")
  rowMeans(ifelse(answered, items, pmin(pmax(expected, ends[1]), ends[2])))
}

# The same for a measure that was asked once, where each person counts once.
score_once <- function(participant, items, ...) {
  first <- !duplicated(participant)
  score(items[first, , drop = FALSE], ...)[match(participant, participant[first])]
}

# A row for each person, with the mean of each number, and each text unless their rows disagree on it.
per_person <- function(data) {
  person <- factor(data$participant, sort(unique(data$participant), method = "radix"))
  summarise <- function(values) {
    values <- values[!is.na(values)]
    if (length(unique(values)) == 1) values[1] else if (is.numeric(values)) mean(values) else NA_character_
  }
  people <- list2DF(lapply(data, function(column) unname(sapply(split(column, person), summarise))))
  people$row <- seq_len(nrow(people))
  people
}

# Columns that recstudy coded, for the rows of a model.
given_terms <- function(rows, headers) {
  file <- read_text("terms.csv")
  sapply(file$cells[rows$row, match(headers, file$headers), drop = FALSE], as.numeric)
}

# ---- Comparing ----

ours <- with(read_text("results.csv"), setNames(cells, headers))
ours[is.na(ours)] <- ""
ours$state <- "not computed"
place_of <- function(...) paste(..., sep = "\r")
ours_place <- with(ours, place_of(analysis, measure, a, b, quantity))

heading <- function(text) cat(sprintf("\n%s\n%14s %14s\n", text, "R", "recstudy"))

# `values` has a column for each quantity. One that results.csv does not list is not compared.
compare <- function(analysis, measure, a, b, values) {
  values <- as.data.frame(values)
  for (i in seq_len(nrow(values))) {
    a_i <- rep_len(a, nrow(values))[i]
    b_i <- rep_len(b, nrow(values))[i]
    for (row in which(ours_place %in% place_of(analysis, measure, a_i, b_i, names(values)))) {
      value <- values[i, ours$quantity[row]]
      expected <- as.numeric(ours$value[row])
      agrees <- isTRUE(abs(value - expected) <= as.numeric(ours$allowed[row]))
      ours$state[row] <<- if (agrees) "ok" else "DIFFERS"
      what <- paste(Filter(nzchar, c(analysis, measure, a_i, b_i, ours$quantity[row])), collapse = " | ")
      cat(sprintf("%14.7g %14.7g  %-7s  %s\n", value, expected, ours$state[row], what))
    }
  }
}

finish <- function(not_checked) {
  cat("\nNot checked:\n", paste0("- ", not_checked, "\n"), sep = "")
  failed <- ours[ours$state != "ok", ]
  if (nrow(failed)) {
    cat(sprintf("\n%d of %d values differ or could not be computed. The first are:\n", nrow(failed), nrow(ours)))
    print(head(failed, 10), row.names = FALSE)
    quit(status = 1)
  }
  cat(sprintf("\nAll %d values agree.\n", nrow(ours)))
}

# Each column of numbers by its count and mean, and some others by the count of each text.
check_columns <- function(data, texts, numbers) {
  for (name in names(numbers)) {
    values <- na.omit(data[[name]])
    compare("column", numbers[[name]], "", "", list(n = length(values), mean = mean(values)))
  }
  for (name in names(texts)) {
    seen <- unique(na.omit(data[[name]]))
    compare("column", texts[[name]], seen, "", list(n = tabulate(match(data[[name]], seen), length(seen))))
  }
}

check_means <- function(measure, values, condition) {
  for (level in levels(condition)) {
    own <- values[condition %in% level & !is.na(values)]
    compare("mean", measure, level, "", list(n = length(own), mean = mean(own), sd = sd(own)))
  }
}

# ---- Models of the conditions ----

# The rows that have a condition and these columns. A cell is a condition, or one within a moderator's category.
cell_rows <- function(data, columns, category = NULL) {
  rows <- data[complete.cases(data[c("condition", columns)]), ]
  within <- if (is.null(category)) 0 else as.integer(rows[[category]])
  rows$cell <- factor(within * nlevels(rows$condition) + as.integer(rows$condition))
  levels(rows$cell) <- seq_len(nlevels(rows$cell))
  rows
}

# With centred covariates, the coefficient of each cell is its mean at their averages.
centred <- function(x) scale(model.matrix(~x)[, -1, drop = FALSE], scale = FALSE)

# The linear model whose CR2 errors are those of a fit. For a mixed model, each row loses the model's share of its
# person's mean (Fuller & Battese, 1973). For a GLM, it is the last step of weighted least squares.
working_model <- function(fit, person) {
  x <- model.matrix(fit)
  if (inherits(fit, "merMod")) {
    share <- 1 - 1 / sqrt(1 + ave(x[, 1], person, FUN = length) * lme4::getME(fit, "theta")^2)
    e <- lme4::getME(fit, "y") - drop(x %*% lme4::fixef(fit))
    e <- e - share * ave(e, person)
    x <- x - share * apply(x, 2, ave, person)
  } else {
    e <- residuals(fit, "pearson")
    if (inherits(fit, "glm")) x <- x * sqrt(family(fit)$variance(fitted(fit)))
  }
  x <- matrix(x, nrow(x))
  lm(e ~ 0 + x, x = TRUE)
}

cr2_of <- function(working, cluster) clubSandwich::vcovCR(working, cluster, "CR2", inverse_var = TRUE)

# What the stimuli add to the covariance: V_stimulus - V_both, floored at zero (Cameron, Gelbach & Miller, 2011).
# Each person's predicted effect is first taken from the residuals.
stimulus_part <- function(working, person, stimulus) {
  e <- residuals(working)
  sizes <- ave(e, person, FUN = length)
  if (any(sizes > 1)) {
    deviations <- e - ave(e, stimulus)
    means <- ave(deviations, person)
    within <- sum((deviations - means)^2) / (length(e) - length(unique(person)))
    between <- max(mean((means^2 - within / sizes)[!duplicated(person)]), 0)
    e <- e - between / (between + within / sizes) * means
  }
  cr2 <- cr2_of(working, stimulus)
  scores <- working$x
  for (level in levels(stimulus)) {
    own <- stimulus == level
    scores[own, ] <- attr(cr2, "adjustments")[[level]] %*% working$x[own, , drop = FALSE] * e[own]
  }
  root <- solve(chol(crossprod(working$x)))
  summed <- function(by) crossprod(rowsum(scores, by) %*% root)
  bracket <- eigen(summed(stimulus) - summed(paste(person, as.integer(stimulus))), symmetric = TRUE)
  axes <- root %*% bracket$vectors
  list(cr2 = cr2, alone = root %*% summed(stimulus) %*% t(root), added = axes %*% (pmax(bracket$values, 0) * t(axes)))
}

# A fit with its cells and its errors: by "person" (CR2), by "person and stimulus", or the "model"'s own.
# `df` says whether to compute their degrees of freedom. The conditions in `untested` have too few people.
with_errors <- function(measure, fit, rows, errors, df = FALSE, untested = character()) {
  cells <- rows[match(levels(rows$cell), rows$cell), ]
  model <- list(measure = measure, fit = fit, cells = cells, tested = !cells$condition %in% untested, df = df)
  model$coefficients <- if (inherits(fit, "merMod")) lme4::fixef(fit) else coef(fit)
  model$own <- model$covariance <- as.matrix(vcov(fit))
  if (errors %in% c("person", "person and stimulus")) {
    model$working <- working_model(fit, rows$participant)
    model$cr2 <- cr2_of(model$working, rows$participant)
    model$covariance <- as.matrix(model$cr2)
  }
  if (errors == "person and stimulus") {
    model$stimuli <- stimulus_part(model$working, rows$participant, factor(match(rows$stimulus, rows$stimulus)))
    model$covariance <- model$covariance + model$stimuli$added
  }
  model
}

# From weights on the cells to weights on the coefficients: the cells' means, or their slopes on a moderator.
on_cells <- function(model, weights, slope = NULL) {
  weights <- rbind(weights)
  names <- paste0("cell", model$cells$cell, if (!is.null(slope)) paste0(":", slope))
  contrasts <- matrix(0, nrow(weights), length(model$coefficients))
  contrasts[, match(names, names(model$coefficients))] <- weights
  contrasts
}

variances <- function(contrasts, covariance) rowSums(contrasts %*% as.matrix(covariance) * contrasts)

# The degrees of freedom eta of q contrasts' CR2 covariance (Pustejovsky & Tipton, 2018). For one contrast
# they are Bell and McCaffrey's. clubSandwich builds arrays of people by people for them, which takes minutes in a large
# study. There, the same sums are taken without those arrays.
cr2_df <- function(working, cr2, contrasts, jointly = FALSE) {
  q <- nrow(contrasts)
  cluster <- attr(cr2, "cluster")
  is_small <- nlevels(cluster)^2 * (if (jointly) q^4 else q) <= 1e6
  if (is_small && jointly && q > 1) return(clubSandwich::Wald_test(working, contrasts, cr2, test = "HTZ")$df_denom + q - 1)
  if (is_small) return(clubSandwich::linear_contrast(working, cr2, contrasts)$df)

  root <- solve(chol(crossprod(working$x)))
  basis <- working$x %*% root
  adjusted <- basis
  members <- split(seq_along(cluster), cluster)
  for (i in seq_along(members)) {
    adjusted[members[[i]], ] <- attr(cr2, "adjustments")[[i]] %*% basis[members[[i]], , drop = FALSE]
  }
  g <- adjusted %*% t(contrasts %*% root)
  if (jointly) wishart_df(g, basis, cluster) else apply(g, 2, function(own) wishart_df(cbind(own), basis, cluster))
}

# Column s of g weights the residuals for contrast s. With h_si = basis_i' g_si for cluster i, the term of two clusters
# is P_st[i, j] = (g_si' g_ti if i = j) - h_si' h_tj, and eta = q (q + 1) / sum(P_st * t(P_st) + P_ss * P_tt).
wishart_df <- function(g, basis, cluster) {
  q <- ncol(g)
  projections <- function(g) lapply(seq_len(q), function(s) rowsum(basis * g[, s], cluster))
  expected <- crossprod(g) - crossprod(sapply(projections(g), c))
  g <- g %*% solve(chol(expected))
  h <- projections(g)
  shared <- function(s, t) rowSums(h[[s]] * h[[t]])
  diagonal <- function(s, t) drop(rowsum(g[, s] * g[, t], cluster)) - shared(s, t)
  total <- 0
  for (s in seq_len(q)) for (t in seq_len(q)) {
    products <- crossprod(h[[s]], h[[t]])
    total <- total + sum(products * base::t(products) + products^2) +
      sum(diagonal(s, t)^2 - shared(s, t)^2 + diagonal(s, s) * diagonal(t, t) - shared(s, s) * shared(t, t))
  }
  q * (q + 1) / total
}

# With stimuli, Satterthwaite's formula joins the two ways' degrees of freedom by their shares of the variance.
robust_df <- function(model, contrasts, jointly = FALSE) {
  if (!model$df) return(NA)
  of_way <- function(cr2) cr2_df(model$working, cr2, contrasts, jointly)
  if (is.null(model$stimuli)) return(of_way(model$cr2))
  of_contrasts <- function(v) contrasts %*% as.matrix(v) %*% t(contrasts)
  share <- function(v) {
    if (jointly) return(mean(diag(solve(of_contrasts(model$covariance), of_contrasts(v)))))
    variances(contrasts, v) / variances(contrasts, model$covariance)
  }
  1 / (share(model$cr2)^2 / of_way(model$cr2) + share(model$stimuli$alone)^2 / of_way(model$stimuli$cr2))
}

t_tests <- function(model, contrasts) {
  tests <- data.frame(
    estimate = drop(contrasts %*% model$coefficients),
    se = sqrt(variances(contrasts, model$covariance)),
    df = robust_df(model, contrasts),
    se_model = sqrt(variances(contrasts, model$own))
  )
  tests$p <- 2 * pt(-abs(tests$estimate / tests$se), tests$df)
  if (inherits(model$fit, "lmerModLmerTest")) {
    tests$df_model <- apply(contrasts, 1, function(weights) lmerTest::contest1D(model$fit, weights)$df)
  }
  tests
}

# wald is Wald's statistic over its number of contrasts. f, df2 and p are the approximate Hotelling test's.
check_jointly <- function(model, analysis, name, contrasts) {
  estimate <- contrasts %*% model$coefficients
  wald <- function(v) drop(t(estimate) %*% solve(contrasts %*% v %*% t(contrasts), estimate)) / nrow(contrasts)
  values <- list(wald = wald(model$covariance), f_model = wald(model$own))
  if (model$df) {
    df2 <- robust_df(model, contrasts, jointly = TRUE) - nrow(contrasts) + 1
    f <- values$wald * df2 / (df2 + nrow(contrasts) - 1)
    values <- c(values, f = f, df2 = df2, p = pf(f, nrow(contrasts), df2, lower.tail = FALSE))
  }
  compare(analysis, model$measure, name, "", values)
}

# The adjusted means, and each pair with Tukey's adjustment, or Bonferroni's under 7.5 degrees of freedom.
check_pairs <- function(model) {
  names <- as.character(model$cells$condition)
  cells <- diag(length(names))
  means <- drop(on_cells(model, cells) %*% model$coefficients)
  compare("adjusted mean", model$measure, names, "", list(mean = family(model$fit)$linkinv(means)))

  pair <- combn(length(names), 2)
  tests <- t_tests(model, on_cells(model, cells[pair[1, ], , drop = FALSE] - cells[pair[2, ], , drop = FALSE]))
  family <- max(sum(model$tested), 2)
  tukey <- ptukey(sqrt(2) * abs(tests$estimate / tests$se), family, pmax(tests$df, 2), lower.tail = FALSE)
  tests$p <- ifelse(tests$df < 7.5, pmin(tests$p * choose(family, 2), 1), tukey)
  compare("contrast", model$measure, names[pair[1, ]], names[pair[2, ]], tests)
}

# The mean of the conditions in `plus`, less that of those in `minus`.
check_difference <- function(model, analysis, a, b, plus, minus, times = 1) {
  share <- function(side) (model$cells$condition %in% side) / length(side)
  compare(analysis, model$measure, a, b, t_tests(model, on_cells(model, times * (share(plus) - share(minus)))))
}

# The contrasts of a type III test: differences along the factors of a term, and means along the other factors.
term <- function(model, involved, slope = NULL) {
  cells <- model$cells[model$tested, ]
  columns <- matrix(1, nrow(cells))
  for (name in involved) {
    level <- match(cells[[name]], unique(cells[[name]]))
    coding <- contr.sum(max(level))[level, , drop = FALSE]
    columns <- do.call(cbind, lapply(seq_len(ncol(coding)), function(j) columns * coding[, j]))
  }
  weights <- matrix(0, ncol(columns), nrow(model$cells))
  weights[, model$tested] <- t(columns)
  on_cells(model, weights, slope)
}

# ---- Path models ----

centre <- function(x) x - mean(x, na.rm = TRUE)

check_paths <- function(fit) {
  # lavaan's notice on its own choice of information matrix says nothing about the model.
  notice <- function(w) if (grepl("observed.information", conditionMessage(w))) invokeRestart("muffleWarning")
  fit <- withCallingHandlers(fit, warning = notice)
  table <- lavaan::parameterEstimates(fit, standardized = TRUE)
  name <- ifelse(table$op == ":=", table$lhs, paste(table$lhs, table$op, table$rhs))
  compare("path", "", name, "", list(estimate = table$est, se = table$se, std = table$std.all))
  indices <- lavaan::fitMeasures(fit, c("ntotal", "chisq", "df", "cfi", "rmsea", "srmr"))
  compare("fit", "", "", "", as.list(indices))
}

# The published tests of paths between observed variables are CR2's, equation by equation.
check_equation <- function(fit, person) {
  working <- working_model(fit, person)
  cr2 <- cr2_of(working, person)
  tests <- data.frame(se_adjusted = sqrt(diag(as.matrix(cr2))), df = cr2_df(working, cr2, diag(length(coef(fit)))))
  tests$p <- 2 * pt(-abs(coef(fit) / tests$se_adjusted), tests$df)
  compare("path", "", paste(all.vars(formula(fit))[1], "~", names(coef(fit))), "", tests)
}

# ==== Part 2. This study ====
