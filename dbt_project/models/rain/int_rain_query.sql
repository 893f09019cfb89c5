-- One row: how the job's samples are dated, and its rain query, which is null if it needs no rain.
select
    {{ setting('dating') }} as dating,
    lsm_core.dated_query({{ parent('rain') }}, {{ setting('dating') }}) as query
where
    lsm_core.require(
        {{ setting('dating') }} ->> 'resolution' = 'day' or not exists (
            select 1
            from {{ source('shared', 'rain_states') }} as states
            inner join
                {{ source('shared', 'rain_sources') }} as sources
                on states.source_id = sources.source_id
            where states.key = {{ parent('rain') }} and sources.step_s > 3600
        ),
        'resolution = "hour" needs rain in steps of an hour or less.'
    )
offset 0
