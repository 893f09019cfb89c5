-- Which run is published, what holds a newer one back, and which runs are kept.

-- Each model of each run whose map differs from the published one, with the gate's verdict, if any.
create or replace view lsm_core.refits as
select
    new.study,
    new.model,
    new.run_id,
    new.map_key,
    verdicts.key is not null as is_judged,
    verdicts.objection
from lsm_core.run_models as new
inner join lsm_core.run_models as old
    on new.study = old.study and new.model = old.model and old.is_published and new.map_key <> old.map_key
left join lsm_core.verdicts on new.map_key = verdicts.key and old.map_key = verdicts.against;

-- The complete run that a study's plan wants, unless that is published, and why a refresh may not publish it.
create or replace function lsm_core.candidate(of_study text)
returns table (run_id int, hold text, reason text)
language sql stable rows 1
as $$
    select new.run_id, held.hold, held.reason
    from lsm_core.plan_of(of_study) as wanted
    inner join lsm_core.study_runs as new on new.key = wanted.key and not new.is_published
    inner join lsm_core.studies on studies.study = of_study
    left join lsm_core.study_runs as old on old.key = studies.published_key
    cross join lateral (
        select
            string_agg(model || ': ' || objection, ' ' order by model) as objections,
            bool_and(is_judged) as is_judged
        from lsm_core.refits where refits.run_id = new.run_id
    ) as gate
    left join lateral (
        select hold, reason from (values
            (1, 'pin', old.key in (select key from lsm_core.pins), format('Run %s is pinned.', old.run_id)),
            (2, 'gate', gate.objections is not null, 'It did not pass the gate. ' || gate.objections),
            (3, 'rollback', studies.is_rolled_back, format('The study was rolled back to run %s.', old.run_id)),
            (4, 'settings', new.settings <> old.settings, 'Its study file or input files differ from the published run''s.'),
            (5, 'unjudged', not gate.is_judged, 'The gate has yet to judge it.')
        ) as holds (rank, hold, applies, reason)
        where applies order by rank limit 1
    ) as held on true
$$;

-- Why even `lsmdb run` may not publish the candidate. A decision against a map outlasts its run,
-- or a day's rain or one more landslide would undo it.
create or replace function lsm_core.held_from_run(of_study text)
returns table (run_id int, reason text)
language sql stable rows 1
as $$
    select next.run_id, held.reason
    from lsm_core.candidate(of_study) as next, lateral (
        select 1, next.reason
        where hold in ('pin', 'gate') or hold = 'rollback' and exists (
            select from lsm_core.publications as earlier
            where earlier.study = of_study and (earlier.run_id = next.run_id or exists (
                select from lsm_core.refits as own inner join lsm_core.refits as other using (map_key)
                where own.run_id = next.run_id and other.run_id = earlier.run_id
            ))
        )
        union all
        select 2, format('Run %s stopped at the gate, which has not judged this one.', stopped.run_id)
        from lsm_core.refits as own inner join lsm_core.refits as stopped using (study, model)
        where own.run_id = next.run_id and not own.is_judged and stopped.objection is not null
    ) as held (rank, reason)
    order by rank limit 1
$$;

-- Moves the pointer, whatever holds it. What stands beside the run follows in the same transaction.
create or replace function lsm_core.point_at(of_study text, of_run int, cause text)
returns void
language plpgsql
as $$
declare
    run_key uuid := (select key from lsm_core.study_runs where study = of_study and run_id = of_run);
begin
    update lsm_core.studies set published_key = run_key where study = of_study and published_key is distinct from run_key;
    if found then
        insert into lsm_core.publications (study, run_id, cause) values (of_study, of_run, cause);
    end if;
    update lsm_core.studies
    set is_rolled_back = run_key not in (select key from lsm_core.plan_of(of_study)) and (
        cause = 'rollback' or exists (select from lsm_core.candidate(of_study))
        or exists (select from lsm_core.study_runs where study = of_study and run_id > of_run)
    )
    where study = of_study;
    perform lsm_core.keep_up(of_study);
end
$$;

-- Deletes runs, but for those that are pinned, published, wanted, or among the `keep` published last.
-- Runs that a person published go only if `also_by_hand`. One that stopped at the gate stays until the
-- plan's run has been judged, since it alone keeps `lsmdb run` from publishing the same bad data.
create or replace function lsm_core.prune(of_study text, keep int, also_by_hand boolean)
returns setof int
language plpgsql
as $$
declare
    is_plan_judged boolean := exists (
        select from lsm_core.plan_of(of_study) inner join lsm_core.runs using (key)
        where not exists (select from lsm_core.refits where refits.run_id = runs.run_id and not is_judged)
    );
begin
    return query
    with gone as (
        delete from lsm_core.products using lsm_core.study_runs as run
        where products.key = run.key and run.study = of_study and not run.is_published
            and run.key not in (select key from lsm_core.pins)
            and run.key not in (select key from lsm_core.plan_of(of_study))
            and run.run_id not in (
                select run_id from lsm_core.publications where study = of_study
                group by run_id order by max(publication_no) desc limit keep
            )
            and (is_plan_judged or run.run_id not in (
                select run_id from lsm_core.refits where study = of_study and objection is not null
            ))
            and (also_by_hand or run.run_id not in (
                select run_id from lsm_core.publications where study = of_study and cause <> 'refresh'
            ))
        returning run.run_id
    )
    select run_id from gone order by 1;
    perform lsm_core.clean_up(of_study);
end
$$;

-- Brings what stands beside the published run up to date.
create or replace function lsm_core.keep_up(of_study text)
returns void
language plpgsql
as $$
begin
    perform lsm_core.follow_rain(of_study);
    perform lsm_core.record_track(of_study);
end
$$;

-- The end of a refresh or a dbt build: publishes the plan's run if nothing holds it back, and prunes.
create or replace function lsm_core.settle(of_study text)
returns void
language plpgsql
as $$
begin
    perform lsm_core.keep_up(of_study);
    perform lsm_core.point_at(of_study, run_id, 'refresh') from lsm_core.candidate(of_study) where hold is null;
    perform lsm_core.prune(of_study, lsm_core.refresh_setting(of_study, 'keep_runs')::int, false);
    update lsm_core.studies
    set refreshed_at = clock_timestamp(),
        is_rolled_back = is_rolled_back and published_key not in (select key from lsm_core.plan_of(of_study))
    where study = of_study;
end
$$;

-- The same for one of dbt's many studies. A run or refresh that is under way settles its own.
create or replace function lsm_core.settle_if_free(of_study text)
returns void
language plpgsql
as $$
begin
    if lsm_core.take_turn(of_study) then
        perform lsm_core.settle(of_study);
        update lsm_core.studies set refresh_error = null where study = of_study and starts_with(refresh_error, 'dbt: ');
    end if;
exception when others then
    update lsm_core.studies set refreshed_at = clock_timestamp(), refresh_error = 'dbt: ' || sqlerrm where study = of_study;
end
$$;
