-- Finds a resource that has no row by the last word of its identifier. awsrel_last_word repeats the expression,
-- because an index cannot depend on a function that each upgrade drops.
create index awsrel_row_gaps_by_last_word
    on awsrel_row_gaps (hashtext(split_part(translate(rtrim(target_name, ':*'), ':', '/'), '/', -1)))
    where has_edge;
