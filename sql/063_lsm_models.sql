-- What each model says of its predictors.

create or replace view lsm.effects as
select
    models.study,
    models.model,
    effects.predictor,
    effects.value,
    effects.label,
    effects.effect,
    effects.lower,
    effects.upper,
    effects.samples,
    effects.landslides,
    effects.lacks_evidence
from lsm_core.run_models as models
inner join lsm_core.effects on models.fit_key = effects.key
where models.is_published;

comment on view lsm.effects is 'Points along each effect curve, and the effect of each class.';

create or replace view lsm.importance as
select
    models.study,
    models.model,
    found.measure,
    found.predictor,
    found.value,
    found.fold_lower,
    found.fold_upper,
    found.folds
from lsm_core.run_models as models
inner join lsm_core.importance as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.importance is
'How much each model rests on each predictor, over the spatial folds.';

create or replace view lsm.partial_dependence as
select
    models.study,
    models.model,
    found.predictor,
    found.value,
    found.label,
    found.effect,
    found.fold_lower,
    found.fold_upper,
    found.folds
from lsm_core.run_models as models
inner join lsm_core.dependence as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.partial_dependence is
'Each predictor''s effect with the others as they are, for any learner, and its spread over folds.';

create or replace view lsm.scores_by_predictor as
select
    models.study,
    models.model,
    found.predictor,
    found.value,
    found.label,
    found.score_q1,
    found.score_median,
    found.score_q3,
    found.samples,
    found.landslides
from lsm_core.run_models as models
inner join lsm_core.scores_by_predictor as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.scores_by_predictor is
'The held-out scores of the sample in each class, or each tenth, of a predictor.';

create or replace view lsm.odds_ratios as
select
    models.study,
    models.model,
    found.predictor,
    found.label,
    found.increment,
    found.odds_ratio,
    found.lower,
    found.upper,
    found.standardised
from lsm_core.run_models as models
inner join lsm_core.odds_ratios as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.odds_ratios is
'For an increment of each number from its median, and for each class against the reference.';

create or replace view lsm.class_contrasts as
select
    models.study,
    models.model,
    found.predictor,
    found.label,
    found.other_label,
    found.odds_ratio,
    found.lower,
    found.upper,
    found.p_value,
    found.p_adjusted
from lsm_core.run_models as models
inner join lsm_core.class_contrasts as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.class_contrasts is
'Wald tests between each two classes of a predictor.';

create or replace view lsm.random_effects as
select
    models.study,
    models.model,
    found.predictor,
    found.label,
    found.effect,
    found.lower,
    found.upper,
    found.samples,
    found.variance
from lsm_core.run_models as models
inner join lsm_core.random_effects as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.random_effects is
'The random intercepts. They enter no score.';

create or replace view lsm.interaction_effects as
select
    models.study,
    models.model,
    found.predictor,
    found.label,
    found.other,
    found.other_label,
    found.effect,
    found.lower,
    found.upper
from lsm_core.run_models as models
inner join lsm_core.interaction_effects as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.interaction_effects is
'The coefficients of interactions. lsm.effects holds the main effects.';

create or replace view lsm.evidence_weights as
select
    models.study,
    models.model,
    found.predictor,
    found.label,
    found.low,
    found.high,
    found.samples,
    found.landslides,
    found.w_plus,
    found.w_minus,
    found.contrast,
    found.studentised_contrast,
    found.frequency_ratio
from lsm_core.run_models as models
inner join lsm_core.evidence_weights as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.evidence_weights is
'The weights and frequency ratios of each weights_of_evidence model.';

create or replace view lsm.screening as
select
    models.study,
    models.model,
    found.predictor,
    found.vif,
    found.own_auroc,
    found.correlation,
    found.group_no,
    found.passed,
    found.reason
from lsm_core.run_models as models
inner join lsm_core.screening as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.screening is
'What screening found in the whole sample. Each fold screens its own training rows.';

create or replace view lsm.associations as
select
    models.study,
    models.model,
    found.predictor,
    found.other,
    found.measure,
    found.value
from lsm_core.run_models as models
inner join lsm_core.associations as found on models.fit_key = found.key
where models.is_published;

comment on view lsm.associations is
'How strongly each two predictors of a screened model go together.';

-- The points (x, y) joined by straight lines. Beyond their ends the line is level, unless it `extends`.
create or replace function lsm_core.interpolate(x float8[], y float8[], value float8, extends boolean)
returns float8
language plpgsql immutable strict parallel safe
as $$
declare
    n int := least(greatest(width_bucket(value, x), 1), cardinality(x) - 1);
begin
    return case
        when not extends and value <= x[1] then y[1]
        when not extends and value >= x[cardinality(x)] then y[cardinality(x)]
        else y[n] + (y[n + 1] - y[n]) * (value - x[n]) / (x[n + 1] - x[n])
    end;
end
$$;

create or replace function lsm.explain(study text, model text, geom geometry)
returns table (term text, value float8, label text, effect float8, share float8)
language plpgsql stable strict
set search_path from current
set plan_cache_mode = force_generic_plan
as $$
declare
    run lsm_core.run_models;
    score float8 := lsm.susceptibility_at(study, model, geom);
begin
    select * into run from lsm_core.run_models as m where m.study = $1 and m.model = $2 and is_published;
    run.fit_key := coalesce(run.fit_key, (run.keys ->> ('adopted:' || $2))::uuid);
    if not found then
        raise exception '% is a map, not a model', quote_literal(model)
            using errcode = 'invalid_parameter_value', hint = 'Name the model alone.';
    elsif (run.settings -> 'is_additive')::boolean is not true then
        raise exception 'the score of % is no sum of terms', quote_literal(model)
            using errcode = 'invalid_parameter_value',
            hint = 'Name a glm, gam or weights_of_evidence, or see lsm.partial_dependence.';
    elsif score is null then
        return;
    end if;
    return query
    with here as materialized (
        select name, read.value, (
            select named.label from lsm_core.class_labels as named
            where key = (run.keys ->> ('classes:' || name))::uuid and named.value = read.value
        ) as label
        from (
            select name, case when rain.key is null then lsm.value_at($1, name, $3) else rain.mapped_at end
            from jsonb_array_elements_text(run.settings -> 'predictors') as name
            left join lsm_core.rain_terms as rain on rain.key = run.fit_key and rain.predictor = name
            offset 0
        ) as read (name, value)
    ),
    products as (
        select
            t.term,
            t.average,
            array_agg(case
                when t.labels is null then lsm_core.interpolate(t.x, t.y, here.value, t.extends)
                else coalesce(t.y[array_position(t.labels, here.label)], t.otherwise)
            end) as factors
        from lsm_core.term_tables as t
        inner join here on here.name = t.predictor
        where t.key = run.fit_key
        group by t.term, t.average, t.product_no
    ),
    sums as (
        select p.term, p.average, sum(factors[1] * coalesce(factors[2], 1)) - p.average as effect
        from products as p
        group by p.term, p.average
    )
    select
        sums.term,
        here.value,
        here.label,
        sums.effect,
        abs(sums.effect) / nullif(sum(abs(sums.effect)) over (), 0) as share
    from sums
    left join here on here.name = sums.term
    union all
    select '(average)', null, null, (fits.model -> 'intercept')::float8 + (
        select coalesce(sum(sums.average), 0) from sums
    ), null
    from lsm_core.fits
    where key = run.fit_key
    order by share desc nulls last, term;
end
$$;

comment on function lsm.explain is
'Each term''s effect at a place, against the average sample, and its share. The effects add up to the logit.';

insert into glossary values
('contrast', 'w_plus less w_minus.'),
('fold_lower', 'The 5 % quantile over the folds'' models. It is no confidence limit.'),
('fold_upper', 'The 95 % quantile over the folds'' models. It is no confidence limit.'),
('frequency_ratio', 'A class''s share of the landslides, over its share of all samples or ground.'),
('correlation', 'With the outcome: Pearson''s, or for classes Cramér''s V.'),
('group_no', 'The same for predictors that go closely together.'),
('passed', 'Whether the predictor passed screening.'),
('own_auroc', 'The AUROC of the predictor alone, on inner folds.'),
('vif', 'The variance inflation factor.'),
('reason', 'Why, in words.'),
('p_value', 'The two-sided p-value of the test.'),
('p_adjusted', 'The p-value after Benjamini and Hochberg''s correction.'),
('high', 'The upper end of a range of values.'),
('increment', 'The rise in the predictor that the odds ratio is for.'),
('low', 'The lower end of a range of values.'),
(
    'measure',
    'What the value is: permutation (fall in AUROC); contribution, deviance or kept (%); spearman or '
    'cramers_v.'
),
('odds_ratio', 'The factor on the odds of a landslide.'),
('other', 'The second predictor of a pair.'),
('other_label', 'The second class of a pair.'),
('score_median', 'The median score.'),
('score_q1', 'The lower quartile of the scores.'),
('score_q3', 'The upper quartile of the scores.'),
('standardised', 'Logits per standard deviation, where the term is a straight line.'),
('studentised_contrast', 'The contrast over its standard error.'),
('variance', 'The variance of a layer''s random intercepts, by REML.'),
('w_minus', 'The weight of evidence outside the class.'),
('w_plus', 'The weight of evidence inside the class.');
