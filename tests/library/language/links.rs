//! Links as other programs pass them on.

use raftlab::scenario::Time;
use raftlab::scenario::link::{Link, LinkError};

fn numbered(number: u32) -> Link {
    let text = format!("raftlab 1\nseed {number}\ncluster 3\nput x {}\n", number * 7_919);
    Link { text, playhead: Time::ZERO, digest: "0123456789abcdef".to_owned() }
}

#[test]
fn a_link_ends_in_a_letter_or_a_digit_and_an_older_one_survives_losing_its_last_mark() {
    let mut repaired = 0;
    for link in (0..2_000).map(numbered) {
        let fragment = link.fragment();
        assert!(fragment.ends_with(|char: char| char.is_ascii_alphanumeric()), "{fragment}");
        assert_eq!(Link::parse(&fragment), Some(Ok(link.clone())));

        let (fields, data) = fragment.rsplit_once('.').unwrap();
        let length: usize = fields.rsplit('.').next().unwrap().parse().unwrap();
        let autolinked = data[..length].trim_end_matches(['_', '-']);
        if autolinked.len() < length {
            assert_eq!(Link::parse(&format!("{fields}.{autolinked}")), Some(Ok(link)));
            repaired += 1;
        }
        let cut = &autolinked[..autolinked.len() - 1];
        assert_eq!(Link::parse(&format!("{fields}.{cut}")), Some(Err(LinkError::CutShort)));
    }
    assert!(repaired > 5, "{repaired}");
}

#[test]
fn a_link_opens_wherever_it_was_wrapped_and_however_the_break_arrives() {
    let link = numbered(1);
    let url = format!("https://example.test/raftlab/#{}", link.fragment());
    for place in 0..url.len() {
        for gap in ["\n", " ", "%20", "%0D%0A", "\r\n> ", "%20%3E%20", "%C2%A0", "\u{200b}", "\\"] {
            let wrapped = format!("{}{gap}{}", &url[..place], &url[place..]);
            assert_eq!(Link::parse(&wrapped), Some(Ok(link.clone())), "{wrapped}");
        }
    }
}
