-- Experiments: their variants, and what became of each.

insert into glossary values
('experiment', 'The experiment''s name in the study file.'),
('variant', 'The variant''s number in its experiment. The last axis changes fastest.'),
('varied', 'The variant''s level on each axis, by the name of the setting.'),
('reference_variant', 'The variant that this one is compared with.'),
('variant_note', 'Why some of the variant''s fits failed. Null if none did.'),
('from_reference', 'The value less the reference variant''s, over the folds that both have.'),
('signed_rank_p', 'Of Wilcoxon''s test, with as many pairs as the folds are worth.'),
('ks_statistic', 'The greatest distance between the two variants'' distributions over the folds.'),
('ks_p', 'Of the Kolmogorov-Smirnov test, with as many values as the folds are worth.'),
('ks_p_uncorrected', 'Of the same test, if folds were independent. They are not, so it is too small.'),
(
    'logit_change',
    'The logarithm of the odds ratio: a class''s coefficient, or a number''s times the increment.'
),
('logit_per_unit', 'The same for one unit of a number. In a straight term, this is its coefficient.'),
('susceptible_km2', 'The area of the map that scores 0.5 or more, in square kilometres.'),
('susceptible_share', 'Its share of the map.'),
('susceptible_change_km2', 'That area less the reference variant''s.');

-- Trials commit before their experiment does, so no product owns them, and a run that fails leaves
-- them for the next. Those that no experiment has go once a later run has done without them, or
-- after 30 days. All stay while the study has an experiment to finish.
create or replace function lsm_core.sweep_trials()
returns trigger
language plpgsql
as $$
declare
    of_study text;
begin
    for of_study in
        select distinct study from lsm_core.trials
        where not exists (select from lsm_core.variants where variants.trial = trials.trial)
    loop
        continue when exists (
            select from lsm_core.plan where study = of_study and stage = 'experiment' and state <> 'done'
        );
        delete from lsm_core.trials
        where trial in (
            select trial from lsm_core.trials
            where study = of_study
                and not exists (select from lsm_core.variants where variants.trial = trials.trial)
                and created_at < (
                    select greatest(max(run.created_at), now() - interval '30 days')
                    from lsm_core.products as run
                    where run.study = of_study and run.stage = 'runs' and run.error is null
                )
            for update skip locked
        );
    end loop;
    return null;
end
$$;

create or replace trigger sweep_trials
after delete on lsm_core.products
for each statement execute function lsm_core.sweep_trials();

create or replace function lsm_core.drop_trials()
returns trigger
language plpgsql
as $$
begin
    delete from lsm_core.trials where study = old.study;
    return old;
end
$$;

-- A study that never published may be going only because its first run met bad input.
create or replace trigger drop_trials
before delete on lsm_core.studies
for each row when (old.published_key is not null) execute function lsm_core.drop_trials();

create or replace view lsm_core.run_variants as
select
    run.study,
    run.run_id,
    run.is_published,
    experiment.name as experiment,
    variants.key,
    variants.variant,
    variants.varied,
    variants.reference_variant,
    variants.trial
from lsm_core.study_runs as run
cross join lateral jsonb_object_keys(run.settings -> 'experiments') as experiment (name)
inner join lsm_core.variants on variants.key = (run.keys ->> ('experiment:' || experiment.name))::uuid;

create or replace view lsm.experiment_variants as
select
    variants.study,
    variants.experiment,
    variants.variant,
    variants.varied,
    variants.reference_variant,
    trials.note as variant_note
from lsm_core.run_variants as variants
inner join lsm_core.trials on variants.trial = trials.trial
where variants.is_published;

comment on view lsm.experiment_variants is 'Every variant, also those that had nothing to learn from.';

create or replace view lsm.experiment_results as
select
    variants.study,
    variants.experiment,
    variants.variant,
    variants.varied,
    metrics.scheme,
    metrics.metric,
    metrics.value,
    metrics.lower,
    metrics.upper,
    metrics.folds
from lsm_core.run_variants as variants
inner join lsm_core.trial_metrics as metrics on variants.trial = metrics.trial
where variants.is_published;

comment on view lsm.experiment_results is
'Each variant''s mean over the folds, with a bootstrap interval. Compare variants by auroc_common.';

create or replace view lsm.experiment_folds as
select
    variants.study,
    variants.experiment,
    variants.variant,
    variants.varied,
    metrics.scheme,
    metrics.metric,
    (figure.place - 1)::int / array_length(metrics.fold_values, 2) + 1 as repeat,
    (figure.place - 1)::int % array_length(metrics.fold_values, 2) + 1 as fold,
    figure.value::float8 as value
from lsm_core.run_variants as variants
inner join lsm_core.trial_metrics as metrics on variants.trial = metrics.trial
cross join lateral unnest(metrics.fold_values) with ordinality as figure (value, place)
where variants.is_published and figure.value != 'NaN';

comment on view lsm.experiment_folds is 'Each variant''s metrics in each fold. All variants share the folds.';

create or replace view lsm.experiment_differences as
with scaled as (
    select
        *,
        wilcoxon_p * count(wilcoxon_p) over (partition by key, scheme, metric)
        / count(*) over (partition by key, scheme, metric order by wilcoxon_p) as scaled_p
    from lsm_core.variant_differences
)

select
    variants.study,
    variants.experiment,
    variants.variant,
    variants.varied,
    variants.reference_variant,
    found.scheme,
    found.metric,
    found.difference as from_reference,
    found.lower,
    found.upper,
    found.signed_rank_p,
    found.ks_statistic,
    found.ks_p,
    found.folds,
    found.wilcoxon_p,
    min(found.scaled_p) over (
        partition by variants.study, variants.experiment, found.scheme, found.metric
        order by found.wilcoxon_p desc
    ) as wilcoxon_p_adjusted,
    found.effect_size_r,
    found.ks_p_uncorrected
from lsm_core.run_variants as variants
inner join scaled as found
    on variants.key = found.key and variants.variant = found.variant
where variants.is_published;

comment on view lsm.experiment_differences is
'Each variant against its reference. The interval, signed_rank_p and ks_p allow for folds that share data.';

create or replace view lsm.experiment_odds_ratios as
select
    variants.study,
    variants.experiment,
    variants.variant,
    variants.varied,
    terms.predictor,
    terms.label,
    terms.increment,
    terms.odds_ratio,
    terms.lower,
    terms.upper,
    ln(nullif(terms.odds_ratio, 0)) as logit_change,
    ln(nullif(terms.odds_ratio, 0)) / nullif(terms.increment, 0) as logit_per_unit
from lsm_core.run_variants as variants
inner join lsm_core.trial_terms as terms on variants.trial = terms.trial
where variants.is_published;

comment on view lsm.experiment_odds_ratios is
'The coefficients and odds ratios of each additive variant, fitted on its whole sample.';

create or replace view lsm.experiment_importance as
select
    variants.study,
    variants.experiment,
    variants.variant,
    variants.varied,
    importance.predictor,
    importance.value
from lsm_core.run_variants as variants
inner join lsm_core.trial_importance as importance on variants.trial = importance.trial
where variants.is_published;

comment on view lsm.experiment_importance is
'The percentage points of deviance explained that each additive variant loses without a predictor.';

-- From the maps to their variants, of which there may be far more.
create or replace view lsm_core.variant_maps as
select
    run.study,
    run.run_id,
    run.is_published,
    name.parts[1] as experiment,
    variants.key,
    variants.variant,
    variants.varied,
    variants.reference_variant,
    variants.trial,
    array_to_string(name.parts, '.') as map,
    counted.cells * grids.cell_m ^ 2 / 1e6 as susceptible_km2,
    counted.cells::float8 / counted.total as susceptible_share
from lsm_core.study_runs as run
cross join lateral jsonb_each_text(run.keys) as step
cross join lateral regexp_matches(step.key, '^map:(.+)\.([1-9]\d{0,5})$') as name (parts)
cross join
    lateral (
        select stored.* from lsm_core.variants as stored
        where
            stored.key = (run.keys ->> ('experiment:' || name.parts[1]))::uuid
            and stored.variant = name.parts[2]::int
        offset 0
    ) as variants
inner join lsm_core.grids on grids.key = (run.keys ->> 'dem')::uuid
cross join
    lateral (
        select
            coalesce(sum(counts.map_cells) filter (where counts.thousandth >= 500), 0) as cells,
            sum(counts.map_cells) as total
        from lsm_core.score_histograms as counts
        where counts.key = step.value::uuid
    ) as counted;

create or replace view lsm.experiment_maps as
select
    maps.study,
    maps.experiment,
    maps.variant,
    maps.varied,
    maps.reference_variant,
    maps.map,
    maps.susceptible_km2,
    maps.susceptible_share,
    maps.susceptible_km2 - reference.susceptible_km2 as susceptible_change_km2
from lsm_core.variant_maps as maps
left join lsm_core.variant_maps as reference
    on
        maps.run_id = reference.run_id
        and maps.experiment = reference.experiment
        and maps.reference_variant = reference.variant
where maps.is_published;

comment on view lsm.experiment_maps is 'The variants that were mapped, with their susceptible area.';
