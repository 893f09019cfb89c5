{{ config(severity='error') }}

-- depends_on: {{ ref('runs') }}
-- The one test that fails a build. It runs last, so one study's bad data stops no other study.
select
    plan.study,
    plan.step,
    plan.error
from lsm_core.plan
where
    plan.state = 'failed'
    and plan.study in (select scope.study from lsm_core.studies_in_scope as scope)
