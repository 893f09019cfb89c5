{{ config(materialized='keyed') }}

select
    metrics.scheme,
    metrics.metric,
    avg(metrics.value order by metrics.repeat, metrics.fold) as mean,
    percentile_cont(0.5) within group (order by metrics.value) as median,
    percentile_cont(0.75) within group (order by metrics.value)
    - percentile_cont(0.25) within group (order by metrics.value) as iqr,
    count(metrics.value)::int as folds,
    (count(*) - count(metrics.value))::int as folds_skipped
from {{ source('python', 'fold_metrics') }} as metrics
where metrics.key = {{ parent('fit') }}
group by metrics.scheme, metrics.metric
