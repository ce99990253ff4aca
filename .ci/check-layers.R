# Checks the structure of R/ from its parsed code: the direction of references between layers,
# cycles between files, and the names of files and functions. Run it from the package's directory.

# The layers that each layer may use, besides itself. Only S3 dispatch reaches a higher layer.
upper_layers <- c("draws", "inference", "prior", "fit", "method", "theory", "plot")
allowed_layers <- list(
  utils = character(), math = "utils", data = c("utils", "math"), family = c("utils", "math"),
  space = c("utils", "math", "family")
)
for (layer in upper_layers) allowed_layers[[layer]] <- names(allowed_layers)

files_without_layer <- c("RcppExports", "bayesieve-package")

verbs <- c(
  "accept", "add", "advance", "aggregate", "align", "anchor", "anneal", "append", "apply",
  "approximate", "as", "assign", "average", "bin", "bind", "bisect", "bracket", "build", "call",
  "can", "check", "choose", "clamp", "clip", "collapse", "collect", "combine", "compare", "compile",
  "compress", "compute", "condition", "conform", "constrain", "converge", "convert", "count",
  "cover", "create", "cut", "describe", "detect", "diagnose", "differentiate", "discount",
  "distribute", "divide", "double", "drop", "encode",
  "enforce", "enumerate", "estimate", "evaluate",
  "expand", "extend", "extract", "fill", "filter", "find", "fit", "fix", "format", "generate",
  "get", "group", "grow", "guess",
  "handle", "has", "impute", "infer", "initialise", "insert", "integrate",
  "interpolate", "invert", "is", "list", "load", "locate", "make", "map", "marginalize", "match",
  "measure", "merge", "migrate", "move", "multiply", "narrow", "new", "normalise", "order", "pack",
  "parse", "partition", "perturb", "plan", "plot", "predict", "prepare", "print", "propose",
  "query",
  "raise", "rank", "read", "reduce", "refine", "remove", "rename", "render", "reorder", "replace",
  "report", "require", "resample", "rescale", "resolve", "restore", "restrict", "restricts",
  "retain", "rotate",
  "run", "sample", "scale", "score", "screen", "search", "select", "separate", "set",
  "shift", "should", "simplify", "simulate", "slice", "solve", "sort",
  "specify", "split", "spread", "square",
  "stack",
  "standardise", "strip", "subsample", "subset", "subtract", "sum", "summarise", "tabulate", "take",
  "transform", "truncate", "unconstrain", "unwhiten", "unwrap", "update", "use", "validate", "warm",
  "warn", "weigh", "whiten", "widen", "wrap", "write"
)

is_call_to <- function(code, name) is.call(code) && identical(code[[1]], as.name(name))

# Includes calls and uses as values, and excludes locals, arguments and `$` fields.
find_global_names <- function(code) {
  suppressWarnings(codetools::findGlobals(as.function(list(code), envir = baseenv())))
}

# cli evaluates the code between braces in a message, which the parser leaves as a string.
find_interpolated_calls <- function(expressions) {
  tokens <- utils::getParseData(expressions)
  messages <- grep("{", tokens$text[tokens$token == "STR_CONST"], fixed = TRUE, value = TRUE)
  unlist(regmatches(messages, gregexpr("\\w+(?=\\()", messages, perl = TRUE)))
}

# The names that `path` defines at top level, and the global names that it uses.
parse_source_file <- function(path) {
  expressions <- parse(path, keep.source = TRUE, encoding = "UTF-8")
  is_definition <- vapply(expressions, \(code) is_call_to(code, "<-") && is.name(code[[2]]), TRUE)
  values <- lapply(expressions[is_definition], `[[`, 3)
  names(values) <- vapply(expressions[is_definition], \(code) as.character(code[[2]]), "")
  global_names <- lapply(c(values, as.list(expressions[!is_definition])), find_global_names)
  list(
    definitions = names(values),
    functions = names(Filter(\(value) is_call_to(value, "function"), values)),
    references = c(unlist(global_names), find_interpolated_calls(expressions))
  )
}

# One row for each name that the file `from` uses and the file `to` defines.
list_references <- function(sources) {
  owners <- rep(names(sources), lengths(lapply(sources, `[[`, "definitions")))
  names(owners) <- unlist(lapply(sources, `[[`, "definitions"))
  do.call(rbind, lapply(names(sources), function(file) {
    used <- owners[names(owners) %in% sources[[file]]$references & owners != file]
    data.frame(from = rep(file, length(used)), to = unname(used), name = names(used))
  }))
}

get_layer <- function(file) {
  layer <- sub("-.+", "", file)
  ifelse(layer != file & layer %in% names(allowed_layers), layer, NA)
}

format_references <- function(references) {
  groups <- split(references$name, sprintf("R/%s.R -> R/%s.R", references$from, references$to))
  sprintf("%s: %s", names(groups), vapply(groups, toString, ""))
}

find_layer_violations <- function(references) {
  is_violation <- Map(
    \(from, to) !anyNA(c(from, to)) && !to %in% c(from, allowed_layers[[from]]),
    get_layer(references$from), get_layer(references$to)
  )
  format_references(references[as.logical(is_violation), ])
}

# A reference is on a cycle if its target reaches its source in the transitive closure.
find_cyclic_references <- function(references, files) {
  reaches <- matrix(FALSE, length(files), length(files), dimnames = list(files, files))
  reaches[cbind(references$from, references$to)] <- TRUE
  for (file in files) reaches <- reaches | outer(reaches[, file], reaches[file, ], `&`)
  format_references(references[reaches[cbind(references$to, references$from)], ])
}

find_misnamed_tests <- function(files) {
  tests <- list.files("tests/testthat", "^test.*[.][Rr]$")
  pattern <- sprintf("^test-(%s)(-.+)?[.]R$", paste(files, collapse = "|"))
  file.path("tests/testthat", grep(pattern, tests, value = TRUE, invert = TRUE))
}

# A method of the package's own generic is covered by the check of the generic's name.
find_misnamed_functions <- function(sources) {
  namespace <- parseNamespaceFile(basename(getwd()), dirname(getwd()))
  methods <- paste(namespace$S3methods[, 1], namespace$S3methods[, 2], sep = ".")
  exempt_names <- c(namespace$exports, methods, ".onLoad", ".onUnload", ".onAttach")
  pattern <- sprintf("^(%s)_[a-z0-9]", paste(verbs, collapse = "|"))
  unlist(lapply(setdiff(names(sources), "RcppExports"), function(file) {
    internal_names <- setdiff(sources[[file]]$functions, exempt_names)
    sprintf("R/%s.R: %s()", file, grep(pattern, internal_names, value = TRUE, invert = TRUE))
  }))
}

files <- sub("[.]R$", "", list.files("R", "[.]R$"))
sources <- sapply(files, \(file) parse_source_file(sprintf("R/%s.R", file)), simplify = FALSE)
references <- list_references(sources)
definitions <- unlist(lapply(sources, `[[`, "definitions"))

violations <- Filter(length, list(
  "References to a layer that is not allowed" = find_layer_violations(references),
  "References on a cycle of files" = find_cyclic_references(references, files),
  "Names that are defined more than once" = unique(definitions[duplicated(definitions)]),
  "Files without a layer prefix" =
    sprintf("R/%s.R", setdiff(files[is.na(get_layer(files))], files_without_layer)),
  "Test files that are not named after a file in R/" = find_misnamed_tests(files),
  "Internal functions not named <verb>_<noun>, with a verb from .ci/check-layers.R" =
    find_misnamed_functions(sources)
))
for (title in names(violations)) {
  writeLines(c(paste0(title, ":"), paste0("  ", violations[[title]])))
}
quit(status = length(violations) > 0)
