# mgcv on lsmdb's sample and folds. Called by accuracy.py.
suppressMessages(library(mgcv))
folder <- commandArgs(trailingOnly = TRUE)[1]
table <- read.csv(file.path(folder, "table.csv"), stringsAsFactors = TRUE)
folds <- read.csv(file.path(folder, "folds.csv"), check.names = FALSE)

# Class effects are random effects, as in lsmdb, so that a fold may lack a class.
predictors <- setdiff(names(table), c("sample_id", "y"))
terms <- ifelse(sapply(table[predictors], is.factor), "s(%s, bs = 're')", "s(%s)")
formula <- reformulate(sprintf(terms, predictors), "y")

held_out <- split(folds$sample_id, folds[c("repeat", "fold")])
aurocs <- sapply(held_out, function(ids) {
  is_test <- table$sample_id %in% ids
  model <- bam(formula, binomial, table[!is_test, ], discrete = TRUE, drop.unused.levels = FALSE)
  ranks <- rank(predict(model, table[is_test, ], discrete = FALSE))
  y <- table$y[is_test] == 1
  (mean(ranks[y]) - (sum(y) + 1) / 2) / sum(!y)
})
cat(sprintf("mgcv  %.4f\n", mean(aurocs)))
