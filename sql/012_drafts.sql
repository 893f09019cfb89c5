-- Tiles that workers write. They cannot see the claim, which is not committed yet, so a committed
-- draft stands in for it. A task locks the draft while it writes, and fails if the draft is gone.

-- Compressing heights takes longer than computing them.
alter table lsm_core.scratch alter column content set storage external;

create or replace function lsm_core.draft_lock(of_key uuid)
returns bigint
language sql immutable
as $$ select hashtextextended('lsmdb draft ' || of_key, 0) $$;

-- Run by the claim's transaction. Until that ends, no sweep touches the key's draft.
create or replace function lsm_core.begin_attempt(of_key uuid)
returns bigint
language sql
as $$
    select pg_advisory_xact_lock(lsm_core.draft_lock(of_key));
    select txid_current();
$$;

create or replace function lsm_core.drop_tiles(keys uuid[])
returns void
language sql
as $$
    delete from lsm_core.tiles where key = any(keys);
    delete from lsm_core.regions where key = any(keys);
$$;

-- Waits for the tasks that are writing. Their tiles go too, unless the product was completed.
create or replace function lsm_core.close_draft(of_key uuid, of_attempt bigint)
returns void
language plpgsql
as $$
begin
    delete from lsm_core.drafts where key = of_key and attempt = of_attempt;
    if found and not exists (select from lsm_core.products where key = of_key and error is null) then
        perform lsm_core.drop_tiles(array[of_key]);
    end if;
end
$$;

create or replace function lsm_core.open_draft(of_key uuid, of_attempt bigint)
returns void
language sql
as $$
    select lsm_core.close_draft(key, attempt)
    from lsm_core.drafts
    where key = of_key and attempt <> of_attempt;
    insert into lsm_core.drafts values (of_key, of_attempt) on conflict do nothing;
$$;

-- Tiles and bulk products go with their product. Each deletion, even of no product, also sweeps up the
-- drafts whose attempts have ended, and so what a killed run left behind.
create or replace function lsm_core.sweep_tiles()
returns trigger
language plpgsql
as $$
declare
    keys uuid[] := array(select key from gone);
    bulk text;
    draft record;
begin
    perform lsm_core.drop_tiles(keys);
    foreach bulk in array '{records,landslides,landslide_cells,presences,samples,moments,sample_times}'::text[] loop
        execute format('delete from lsm_core.%I where key = any($1)', bulk) using keys;
    end loop;
    for draft in
        select key, attempt from lsm_core.drafts
        where attempt is distinct from txid_current_if_assigned()
    loop
        if pg_try_advisory_xact_lock(lsm_core.draft_lock(draft.key)) then
            perform lsm_core.close_draft(key, attempt)
            from (
                select key, attempt from lsm_core.drafts where key = draft.key for update skip locked
            ) as unused;
        end if;
    end loop;
    return null;
end
$$;

create or replace trigger sweep_tiles
after delete on lsm_core.products
referencing old table as gone
for each statement execute function lsm_core.sweep_tiles();
