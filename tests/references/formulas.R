# Writes tests/scripts/formula_terms.mls: seeded formulas, each with the terms that R's terms() gives it.
# Run it from the project's root: Rscript tests/references/formulas.R
set.seed(1)
columns <- c("a", "b", "c", "d")
data <- as.data.frame(sapply(c("y", columns), function(name) 1:3))

spelt <- function(text) {
  found <- terms(as.formula(paste("y ~", text)), data = data)
  sorted <- vapply(strsplit(attr(found, "term.labels"), ":"), function(parts) paste(sort(parts), collapse = ":"), "")
  sort(c(sorted, if (attr(found, "intercept") == 1) "intercept"), method = "radix")
}

# A `-` takes away only terms that are there, and leaves at least one.
draw <- function(depth) {
  if (depth == 0) return(sample(c(columns, "."), 1))
  left <- draw(depth - 1)
  operator <- sample(c("+", "-", "*", ":"), 1)
  present <- setdiff(spelt(left), "intercept")
  if (operator == "-" && length(present) > 1) {
    return(sprintf("(%s - (%s))", left, paste(sample(present, sample(length(present) - 1, 1)), collapse = " + ")))
  }
  parts <- sample(c(left, draw(sample(depth, 1) - 1)))
  sprintf("(%s %s %s)", parts[1], if (operator == "-") "+" else operator, parts[2])
}

texts <- unique(replicate(120, paste0(draw(sample(2:3, 1)), sample(c("", "", "", " - 1"), 1))))
rows <- vapply(texts, function(text) sprintf('  ["%s", "%s"],', text, paste(spelt(text), collapse = " ")), "")
writeLines(c(
  "# Made by tests/references/formulas.R.",
  "#--- formulas have the terms that R gives them",
  "t = table({y: normal(60), a: normal(60), b: normal(60), c: normal(60), d: normal(60)})",
  'fn spelt(m) => join_text(sort([join_text(sort(split_text(term, ":")), ":") for term in m.terms]), " ")',
  "for [written, terms] in [", rows, "] {",
  '  assert_equal([written, spelt(regress(t, formula("y ~ " + written)))], [written, terms])',
  "}"
), "tests/scripts/formula_terms.mls")
