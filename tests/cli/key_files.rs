//! `--in COLUMN=FILE`.

use std::fs;

use crate::Place;

#[test]
fn a_hundred_thousand_keys_find_their_rows_and_skip_the_rest() {
    let place = Place::with_index();
    let keys = (1000..100_998).chain([5, 215]);
    fs::write(place.path("ids"), keys.clone().map(|id| format!("{id}\n")).collect::<String>()).unwrap();
    fs::write(place.path("names"), keys.map(|id| format!("n{id}\n")).collect::<String>()).unwrap();
    for keys in ["id=ids", "name=names"] {
        assert_eq!(place.ids(&["logs", "--in", keys]), [5, 215]);
        assert_eq!(place.prune(&["logs", "--in", keys]), ["logs/0.parquet [0] match", "logs/2.parquet [1] match"]);
    }
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let place = Place::with_index();
    let utf16 = |unit: fn(u16) -> [u8; 2]| "\u{feff}n5\r\nn215\r\n".encode_utf16().flat_map(unit).collect();
    let texts = [
        "n5\nn215",
        "\u{feff}n5\r\nn215\r\n",
        "n5\rn215\r",
        "\n\nn5\n \t\nn215\n\n",
        " n5 \n\tn215\u{a0}\n",
        "\"n5\"\n\"n215\"\n",
        "\u{feff}n5\n\u{feff}n215\nn5\n",
    ];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        fs::write(place.path("keys"), &bytes).unwrap();
        assert_eq!(place.ids(&["logs", "--in", "name=keys"]), [5, 215], "{bytes:?}");
    }
}

#[test]
fn every_file_and_the_predicate_have_to_hold() {
    let place = Place::with_index();
    for (name, keys) in [("a=b", "5\n6\n7\n105\n"), ("names", "n6\nn7\nn105\nn8"), ("empty", "")] {
        fs::write(place.path(name), keys).unwrap();
    }
    assert_eq!(place.ids(&["logs", "id = 7 OR id > 7", "--in", "id=a=b", "--in", "name=names"]), [7, 105]);
    assert_eq!(place.ids(&["logs", "", "--in", "id=a=b"]), [5, 6, 7, 105]);
    assert_eq!(place.prune(&["logs", "--in", "id=empty"]), [""; 0]);
    assert!(place.run(&["find", "logs", "--in", "id=empty"]).err.starts_with("warning: empty has no keys"));
}

#[test]
fn a_file_that_cannot_be_used_gets_a_message_and_not_an_empty_result() {
    let place = Place::with_index();
    let refused = |bytes: &[u8], keys, words| {
        fs::write(place.path("keys"), bytes).unwrap();
        place.fails(&["find", "logs", "--in", keys], 1, words);
    };
    refused(b"caf\xe9\n", "name=keys", "keys: this is not UTF-8");
    refused(b"n\x005\0\n\0", "name=keys", "keys: this is not UTF-8");
    refused(b"id\n5\n", "id=keys", "'id' does not fit the integer column \"id\"");
    refused(b"5\n", "di=keys", "there is no column \"di\"");
    refused(b"", "id=kyes", "kyes: No such file");
    place.fails(&["find", "logs", "--in", "keys"], 2, "user_id=keys.txt");
}
