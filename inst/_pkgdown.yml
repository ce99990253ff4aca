template:
  bootstrap: 5

articles:
- title: Guides
  navbar: ~
  contents: [bayesieve, covariates, tables, own-model]
- title: Theory and evidence
  navbar: Theory and evidence
  contents: [why-temper, illustrations, packings, methods]

reference:
- title: Fit a density
  contents:
  - starts_with("bayes_density")
  - geom_bayes_density
  - interval_data
  - sampler_control
  - update.bayesieve_fit
  - migrate_fit
- title: Predict and summarise
  contents:
  - starts_with("predict")
  - functional_draws
  - find_hdr
  - density_draws
  - density_moments
  - quantile.bayesieve_fit
  - simulate.bayesieve_fit
  - matches("^summary.*_fit$")
- title: Compare groups, find clusters and impute
  contents: [compare_groups, get_conditional, get_marginal, find_clusters, impute_missing]
- title: Plot
  contents:
  - matches("^plot.*_fit$")
  - autoplot.bayesieve_fit
- title: Check and compare fits
  contents: [loo.bayesieve_fit, log_evidence, residuals.bayesieve_conditional_fit]
- title: Hand a fit to another package
  contents: [as_distribution, as_draws.bayesieve_fit, tidy.bayesieve_fit]
- title: Choose a nonparametric prior
  contents:
  - dirichlet_mixture
  - polya_tree
  - random_histogram
  - exponential_series
  - logistic_gaussian
  - simulated_prior
- title: Fit your own model
  contents:
  - density_family
  - reparameterise
  - family_member
  - jeffreys_prior
  - nuisance_prior
  - prior_density
  - fisher_information
  - coef.bayesieve_fit
  - find_posterior_mode
- title: Build nets and sieve priors
  contents:
  - parameter_space
  - finite_space
  - smooth_space
  - hellinger_distance
  - packing_number
  - epsilon_probability
  - sieve_prior
- title: Study consistency
  contents: [check_consistency, consistency_study, comb_prior, kl_view, polynomial_sequence]
