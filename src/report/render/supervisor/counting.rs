//! Shell text that asks the cluster who is healthy, and whether it can do without one.

pub(super) const REVISION: &str = r#"revision() {
  etcdctl --endpoints "$via" get health -w json | grep -o '"revision":[0-9]*' | cut -d: -f2
}"#;

pub(super) const COUNT: &str = r#"count_voters() {
  local rows url
  healthy=0 voters=0
  rows=$(list_members "$via" | grep -v ', true$') || return 1
  voters=$(($(echo "$rows" | wc -l)))
  urls=$(echo "$rows" | awk -F', ' '{print $5}' | cut -d, -f1 | sort -u)
  for url in $urls; do
    if serves "$url"; then healthy=$((healthy + 1)); else echo "$url does not serve."; fi
  done
}"#;

/// Checks that the cluster can spare a member. A cluster of one or two voters never can, so it
/// passes, and the steps warn of the outage.
pub(super) const SPARE: &str = r#"spare_one() {
  count_voters || fail 'the cluster cannot list its members.'
  [ "$voters" -lt 3 ] || [ $((healthy - 1)) -gt $((voters / 2)) ] ||
    fail 'too few voters are healthy for the cluster to do without one.'
}"#;

/// Requires a majority without the member. It may be voting even if it does not answer, so the
/// members that do answer must be a majority by themselves.
pub(super) const REQUIRE_MAJORITY_WITHOUT: &str = r#"if [ -n "$url" ] && serves "$url"; then
  spare_one
elif ! count_voters || [ "$healthy" -le $((voters / 2)) ]; then
  fail 'too few other voters are healthy.'
fi"#;

/// Checks that the other members agree. A single other copy cannot show which of the two is right.
pub(super) const OTHERS_AGREE: &str = r#"count_voters || fail 'the cluster cannot list its members.'
others=0 agreed=0
for other in $urls; do
  [ "$other" != "$url" ] || continue
  others=$((others + 1))
  if has_same_keys "$other"; then agreed=$((agreed + 1)); fi
done
[ "$agreed" -ge 2 ] && [ "$agreed" = "$others" ] ||"#;
