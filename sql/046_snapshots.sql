-- How a study reads a shared inventory or rain record that others go on changing.

-- Notes which revision of each record is current, as a product of the ledger. Its hash joins the
-- step's settings, so all that descends from it is made anew exactly when the inventory has changed.
-- Revisions never change, so a snapshot names its records for good, and edits cannot tear it.
-- A study that `lsmdb run` is working on keeps the snapshot that it has.
create or replace function lsm_core.take_snapshots(of_study text)
returns void
language plpgsql
as $$
declare
    wanted record;
    state record;
    rain record;
    new_key uuid;
begin
    if not pg_try_advisory_xact_lock_shared(hashtextextended('lsmdb study ' || of_study, 0)) then
        return;
    end if;
    perform from lsm_core.studies where study = of_study for no key update;
    for wanted in
        select step, settings from lsm_core.steps where study = of_study and stage = 'snapshots'
    loop
        -- Rain counts as changed when it is corrected, or has grown.
        select source_id, revision, array[revision, (
            select sum(readings) from lsm_core.rain_sites as sites where sites.source_id = sources.source_id
        )::bigint] as marks
        into rain
        from lsm_core.rain_sources as sources
        where name = wanted.settings ->> 'shared' and wanted.settings ->> 'kind' = 'rain';
        select
            coalesce(array_agg(fid order by fid), '{}') as fids,
            coalesce(array_agg(revision order by fid), '{}') as revisions
        into state
        from lsm_core.shared_records
        where inventory = wanted.settings ->> 'shared' and kind = wanted.settings ->> 'kind'
            and not is_retired;
        update lsm_core.steps
        set settings = settings || jsonb_build_object(
            'sha256',
            encode(sha256(array_send(state.fids || rain.marks) || array_send(state.revisions)), 'hex')
        )
        where study = of_study and step = wanted.step;
        select key into new_key from lsm_core.plan_of(of_study) where step = wanted.step;
        continue when not lsm_core.claim(of_study, new_key);
        if rain.source_id is not null then
            insert into lsm_core.rain_states values (new_key, rain.source_id, rain.revision);
        else
            insert into lsm_core.snapshots values (new_key, state.fids, state.revisions);
        end if;
    end loop;
end
$$;
