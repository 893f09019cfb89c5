-- Comparing what people typed.

-- Labels that differ only in case or spaces are one label, as in lsmdb/load/text.py. Between two digits
-- a space counts.
create or replace function lsm_core.label_key(label text)
returns text
language sql immutable parallel safe
as $$ select lower(regexp_replace(regexp_replace(label, '\s+', ' ', 'g'), '(?<!\d) | (?!\d)', '', 'g')) $$;

-- The one function that reads a filter. A number is compared as a number, even where the record
-- holds it as text. Null if the value is unknown, or is no number where one is wanted.
create or replace function lsm_core.passes(value text, operator text, wanted jsonb)
returns boolean
language plpgsql immutable parallel safe
as $$
declare
    side int;
begin
    if operator in ('in', 'not in') then
        return (operator = 'in') = (
            select bool_or(lsm_core.passes(value, '=', item))
            from jsonb_array_elements(wanted) as list (item)
        );
    elsif jsonb_typeof(wanted) = 'number' then
        if value ~ '^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?\s*$' then
            side := sign(value::numeric - wanted::numeric);
        end if;
    else
        side := bttextcmp(
            nullif(lsm_core.label_key(value), '') collate "C", lsm_core.label_key(wanted #>> '{}')
        );
    end if;
    return case operator
        when '=' then side = 0
        when '!=' then side <> 0
        when '<' then side < 0
        when '<=' then side <= 0
        when '>' then side > 0
        when '>=' then side >= 0
    end;
end
$$;
