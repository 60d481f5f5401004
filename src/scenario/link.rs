//! A scenario packed into a URL's fragment: `run=FORMAT.LENGTH.DATA`.
//!
//! DATA is `PLAYHEAD DIGEST\nTEXT`, zlib-compressed, in URL-safe base64. LENGTH stands before it so
//! that a link that was cut short can be told from a damaged one, which zlib's checksum catches.
//! Whatever follows DATA is ignored. A playhead between two things that happen at one instant is
//! `PLAYHEAD DIGEST BURSTS`.

use super::{FORMAT, Time};
use crate::limits;
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::TINFLStatus;

const PREFIX: &str = "run=";
/// Programs that turn text into links take these for the punctuation after one.
const DROPPED_AT_THE_END: [char; 2] = ['_', '-'];
/// Chat programs and issue trackers start to cut links beyond this many characters.
pub const COMFORTABLE_LENGTH: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub text: String,
    pub playhead: Time,
    /// The digest at the scenario's last line, where the link was made.
    pub digest: String,
}

type Unpacked = (Link, Option<u32>);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LinkError {
    #[error("this link was cut short. Ask for the whole link, or for the .raft file")]
    CutShort,
    #[error("this link is damaged: some of its characters were changed. Ask for it again")]
    Damaged,
    #[error("this link has format {0}, from a newer Raftlab; this one reads format {FORMAT}")]
    Newer(u64),
    #[error("this link unpacks to more than the limit of {} MB", limits::SCENARIO_BYTES >> 20)]
    TooLarge,
}

impl Link {
    /// What follows the `#`.
    pub fn fragment(&self) -> String {
        self.fragment_within(None)
    }

    /// As [`Link::fragment`], with the playhead after only so many bursts of its instant.
    pub fn fragment_within(&self, bursts: Option<u32>) -> String {
        let bursts = bursts.map(|bursts| format!(" {bursts}")).unwrap_or_default();
        let payload = format!("{} {}{bursts}\n{}", self.playhead.0, self.digest, self.text);
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(payload.as_bytes(), 9);
        let data = URL_SAFE_NO_PAD.encode(packed);
        let end = if data.ends_with(DROPPED_AT_THE_END) { "x" } else { "" };
        format!("{PREFIX}{FORMAT}.{}.{data}{end}", data.len())
    }

    /// Unpacks a whole URL or a fragment. `None` if it is no share link at all.
    pub fn parse(url: &str) -> Option<Result<Link, LinkError>> {
        Some(Link::parse_within(url)?.map(|(link, _)| link))
    }

    /// As [`Link::parse`], with the bursts that [`Link::fragment_within`] was given.
    pub fn parse_within(url: &str) -> Option<Result<Unpacked, LinkError>> {
        // Mail programs wrap a long link and quote its lines with `>`, Markdown puts `\` before a
        // `_`, and a browser then percent-encodes all that.
        let mut url = percent_encoding::percent_decode_str(url).decode_utf8_lossy().into_owned();
        url.retain(|char| {
            !char.is_whitespace() && !matches!(char, '>' | '\\' | '\u{ad}' | '\u{200b}')
        });
        let fields = url.split('#').find_map(|part| part.strip_prefix(PREFIX))?;
        Some(Link::unpack(fields))
    }

    fn unpack(fields: &str) -> Result<Unpacked, LinkError> {
        let (format, rest) = fields.split_once('.').ok_or(LinkError::CutShort)?;
        match format.parse() {
            Ok(FORMAT) => {}
            Ok(format) if format > FORMAT => return Err(LinkError::Newer(format)),
            _ => return Err(LinkError::Damaged),
        }
        let (length, data) = rest.split_once('.').ok_or(LinkError::CutShort)?;
        let length: usize = length.parse().map_err(|_| LinkError::Damaged)?;
        // Whatever follows the data is the punctuation of the sentence around the link.
        match data.as_bytes().get(..length) {
            Some(whole) => Link::inflate(whole),
            None => Link::with_end_restored(data, length - data.len()).ok_or(LinkError::CutShort),
        }
    }

    /// Tries each way in which the data may have ended in punctuation. The checksum confirms it.
    fn with_end_restored(data: &str, missing: usize) -> Option<Unpacked> {
        const MOST_MISSING: usize = 3;
        match missing {
            0 => Link::inflate(data.as_bytes()).ok(),
            1..=MOST_MISSING => (DROPPED_AT_THE_END.iter())
                .find_map(|char| Link::with_end_restored(&format!("{data}{char}"), missing - 1)),
            _ => None,
        }
    }

    fn inflate(data: &[u8]) -> Result<Unpacked, LinkError> {
        let packed = URL_SAFE_NO_PAD.decode(data).map_err(|_| LinkError::Damaged)?;
        let first_line_bytes = 64;
        let limit = limits::SCENARIO_BYTES + first_line_bytes;
        let payload = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, limit)
            .map_err(|error| match error.status {
                TINFLStatus::HasMoreOutput => LinkError::TooLarge,
                _ => LinkError::Damaged,
            })?;
        Link::from_payload(&payload).ok_or(LinkError::Damaged)
    }

    fn from_payload(payload: &[u8]) -> Option<Unpacked> {
        let (first_line, text) = std::str::from_utf8(payload).ok()?.split_once('\n')?;
        let (playhead, digest) = first_line.split_once(' ')?;
        let (digest, bursts) = match digest.split_once(' ') {
            Some((digest, bursts)) => (digest, Some(bursts.parse().ok()?)),
            None => (digest, None),
        };
        let link = Link {
            text: text.to_owned(),
            playhead: Time(playhead.parse().ok()?).min(limits::RUN_TIME),
            digest: digest.to_owned(),
        };
        Some((link, bursts))
    }
}
