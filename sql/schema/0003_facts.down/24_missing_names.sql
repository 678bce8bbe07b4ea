drop index if exists awsrel_row_gaps_by_last_word;
