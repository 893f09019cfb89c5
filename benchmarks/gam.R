# mgcv's side of gam.py: Rscript gam.R FOLDER CELLS
# Reads train.csv and test.csv there, writes scores.csv, and prints the CPU seconds to fit and to score.
suppressPackageStartupMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
train <- read.csv("train.csv", stringsAsFactors = TRUE)
test <- read.csv("test.csv", stringsAsFactors = TRUE)

predictors <- setdiff(names(train), "y")
is_factor <- sapply(train[predictors], is.factor)
terms <- sprintf(ifelse(is_factor, "s(%s, bs = 're')", "s(%s, bs = 'cr', k = 10)"), predictors)
formula <- reformulate(terms, "y")

least_cpu_s <- function(repeats, work) {
  min(replicate(repeats, sum(system.time(work())[c("user.self", "sys.self")])))
}
fit <- function() bam(formula, binomial, train, discrete = TRUE, nthreads = 1)
model <- fit()
write.csv(data.frame(score = predict(model, test, type = "response")), "scores.csv")

cells <- as.data.frame(lapply(test, sample, size = as.integer(arguments[2]), replace = TRUE))
cat(least_cpu_s(3, fit), least_cpu_s(2, function() predict(model, cells, type = "response")))
