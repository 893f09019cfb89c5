-- How each model did on rows that it had not seen.

insert into glossary values
('absences', 'The number of absences.'),
('area_share', 'A share of the searched area, from 0 to 1, taken from the highest score down.'),
(
    'auroc_difference',
    'The mean AUROC of model less that of other_model. Null if they cannot fairly be compared.'
),
('better_model', 'The model that the corrected interval favours. Null if the interval holds 0.'),
('caveat', 'What limits this comparison, or rules it out.'),
('corrected_p', 'The p-value that belongs to the interval, which allows for overlapping folds.'),
(
    'effect_size_r',
    'Rosenthal''s r for the Wilcoxon test: the absolute z over the root of the number of pairs.'
),
('mean_score', 'The mean of the scores.'),
(
    'observed_share',
    'The share of landslides among the samples. For a balanced model, both classes weigh the same.'
),
('other_model', 'The model that it is compared with.'),
('prediction_rate', 'The share of held-out landslides in that area.'),
('success_rate', 'The share of the training landslides in that area.'),
('tested_on', 'The area, event or inventory that the fold tests. Null in other schemes.'),
('trained_on', 'The one area or event that the fold learns from. Null in other schemes.'),
(
    'transferability',
    'The interquartile range of the folds'' AUROCs, less what their sizes explain. Lower is better.'
),
('wilcoxon_p', 'Of the signed-rank test. It takes repeated folds as independent, and so is too small.'),
('wilcoxon_p_adjusted', 'The same, adjusted after Benjamini and Hochberg for the number of pairs.');

create or replace view lsm.folds as
select
    models.study,
    models.model,
    folds.scheme,
    folds.repeat,
    folds.fold,
    held_out.sample_id,
    held_out.score,
    held_out.slope_only_score
from lsm_core.run_models as models
inner join lsm_core.folds on models.fit_key = folds.key
cross join
    lateral unnest(folds.sample_ids, folds.scores, folds.slope_only_scores)
        as held_out (sample_id, score, slope_only_score)
where models.is_published;

comment on view lsm.folds is
'The fold that held out each sample in each repeat, and its score from the other folds.';

create or replace view lsm.common_folds as
select
    models.study,
    models.model,
    folds.scheme,
    folds.repeat,
    folds.fold,
    held_out.sample_id,
    held_out.score
from lsm_core.run_models as models
inner join lsm_core.folds on models.fit_key = folds.key
cross join lateral unnest(folds.common_ids, folds.common_scores) as held_out (sample_id, score)
where models.is_published;

comment on view lsm.common_folds is 'As lsm.folds, for lsm.common_samples.';

create or replace view lsm.fold_metrics as
select
    models.study,
    models.model,
    metrics.scheme,
    metrics.metric,
    metrics.repeat,
    metrics.fold,
    metrics.value,
    names.trained_on,
    names.tested_on
from lsm_core.run_models as models
inner join lsm_core.fold_metrics as metrics on models.fit_key = metrics.key
left join lsm_core.fold_names as names
    on
        metrics.key = names.key and metrics.scheme = names.scheme
        and metrics.repeat = names.repeat and metrics.fold = names.fold
where models.is_published;

comment on view lsm.fold_metrics is
'Each metric on each held-out fold. Null where the fold lacks landslides or absences.';

create or replace view lsm.performance_history as
select
    models.study,
    models.model,
    performance.scheme,
    performance.metric,
    performance.mean,
    performance.median,
    performance.iqr,
    performance.folds,
    performance.folds_skipped,
    models.run_id,
    models.is_published
from lsm_core.run_models as models
inner join lsm_core.performance on models.performance_key = performance.key;

comment on view lsm.performance_history is 'As lsm.performance, for every run.';

create or replace view lsm.performance as
select
    study,
    model,
    scheme,
    metric,
    mean,
    median,
    iqr,
    folds,
    folds_skipped
from lsm.performance_history
where is_published;

comment on view lsm.performance is
'Each metric over all folds. Quote the lower of auroc and auroc_common, of space_time or else spatial.';

create or replace view lsm.transferability as
select
    models.study,
    models.model,
    spread.scheme,
    spread.transferability
from lsm_core.run_models as models
inner join lsm_core.transferability as spread on models.fit_key = spread.key
where models.is_published;

comment on view lsm.transferability is
'How much the AUROC varies between folds, beyond chance.';

create or replace view lsm.rate_curves as
select
    models.study,
    models.model,
    curves.scheme,
    curves.area_share,
    curves.success_rate,
    curves.prediction_rate
from lsm_core.run_models as models
inner join lsm_core.rate_curves as curves on models.fit_key = curves.key
where models.is_published;

comment on view lsm.rate_curves is
'Success-rate and prediction-rate curves: the mean over the folds of each scheme''s first repeat.';

create or replace view lsm.score_bins as
select
    models.study,
    models.model,
    bins.scheme,
    bins.score_from,
    bins.score_to,
    bins.landslides,
    bins.absences,
    bins.mean_score,
    bins.observed_share
from lsm_core.run_models as models
inner join lsm_core.score_bins as bins on models.fit_key = bins.key
where models.is_published;

comment on view lsm.score_bins is
'Histograms and calibration of the held-out scores in each scheme''s first repeat.';

create or replace view lsm.comparisons as
select
    run.study,
    pairs.scheme,
    pairs.model,
    pairs.other_model,
    pairs.folds,
    pairs.auroc_difference,
    pairs.lower,
    pairs.upper,
    pairs.corrected_p,
    pairs.better_model,
    pairs.wilcoxon_p,
    pairs.wilcoxon_p_adjusted,
    pairs.effect_size_r,
    pairs.caveat
from lsm_core.study_runs as run
inner join lsm_core.comparisons as pairs on pairs.key = (run.keys ->> 'compare:the models')::uuid
where run.is_published;

comment on view lsm.comparisons is
'Each pair of models on the common test, in the same folds. Go by better_model and the interval.';
