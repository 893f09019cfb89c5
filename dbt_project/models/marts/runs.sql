{{ config(
    materialized='keyed',
    post_hook='select lsm_core.settle_if_free(study) from lsm_core.studies order by study'
) }}

-- depends_on: {{ ref('features') }}, {{ ref('performance') }}, {{ ref('score_classes') }}
-- Every other step is a parent of the run, so this row appears once all of them exist.
select true as is_complete
