-- depends_on: {{ ref('runs') }}
select
    plan.study,
    plan.step,
    plan.error
from lsm_core.plan
where plan.state = 'failed'
union all
select
    study,
    'run' as step,
    refresh_error as error
from lsm_core.studies
where starts_with(refresh_error, 'dbt: ')
