"""The functions that a free query may call: those known to compute a value and do nothing else."""

_AGGREGATE = """
any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp cume_dist dense_rank
every first_value group_concat grouping lag last_value lead max median min mode nth_value ntile percent_rank
percentile_cont percentile_disc rank regr_intercept regr_r2 regr_slope row_number std stddev stddev_pop stddev_samp
string_agg sum total var_pop var_samp variance
"""
_NUMBER = """
abs acos asin atan atan2 cbrt ceil ceiling cos cot degrees div exp floor ln log log10 log2 mod pi pow power radians rand
random round sign sin sqrt tan trunc truncate width_bucket
"""
_TEXT = """
ascii btrim char char_length character_length chr concat concat_ws elt field find_in_set format glob hex initcap instr
lcase left length locate lower lpad ltrim md5 mid octet_length overlay position printf regexp_instr regexp_like
regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr replace reverse
right rpad rtrim soundex split_part starts_with strcmp string_to_array strpos substr substring substring_index to_char
to_number translate trim ucase unicode upper
"""
_TIME = """
adddate addtime age convert_tz curdate current_date current_time current_timestamp curtime date date_add date_bin
date_format date_part date_sub date_trunc datediff datetime day dayname dayofmonth dayofweek dayofyear extract from_days
from_unixtime hour julianday justify_days justify_interval last_day localtime localtimestamp make_date make_interval
make_time make_timestamp makedate maketime minute month monthname now period_add period_diff quarter sec_to_time second
str_to_date strftime subdate subtime sysdate time time_format time_to_sec timediff timestamp timestampadd timestampdiff
timezone to_date to_days to_timestamp unix_timestamp unixepoch utc_date utc_timestamp week weekday weekofyear year
yearweek
"""
_STRUCTURE = """
array array_length array_position array_to_string cardinality generate_series json json_agg json_array
json_array_elements json_array_elements_text json_array_length json_arrayagg json_build_object json_contains
json_each json_extract json_extract_path_text json_group_array json_group_object json_keys json_length json_object
json_object_agg json_objectagg json_tree json_type json_unquote json_valid json_value jsonb_agg
jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_object jsonb_each jsonb_each_text
jsonb_extract_path_text jsonb_object_keys jsonb_typeof row row_to_json to_json to_jsonb unnest
"""
_CHOICE = "cast coalesce convert greatest if ifnull iif isnull least nullif typeof"
_SYNTAX = """
all and any as between binary by case character cube decimal distinct double else except exists filter float from group
having ilike in intersect interval join lateral like limit materialized not numeric offset on or over regexp rollup
select sets some then to union using values varchar when where zone
"""

FUNCTIONS = frozenset(f"{_AGGREGATE} {_NUMBER} {_TEXT} {_TIME} {_STRUCTURE} {_CHOICE}".split())
SYNTAX = frozenset(_SYNTAX.split())
"""Other words that may stand before a parenthesis."""
