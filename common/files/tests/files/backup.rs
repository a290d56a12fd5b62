use std::io;

use linkmill_files::{BackupReader, BackupWriter};
use linkmill_model::hex;
use sha2::{Digest, Sha256};

type Items = Vec<(Vec<u8>, Vec<u8>)>;

fn write(items: &Items) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = BackupWriter::new(&mut file, "secret").unwrap();
    items.iter().for_each(|(key, value)| writer.item(key, value).unwrap());
    writer.finish().unwrap();
    file
}

fn read(file: &[u8]) -> io::Result<Items> {
    let reader = BackupReader::new(file)?;
    assert_eq!(reader.secret(), "secret");
    reader.collect()
}

fn small() -> Items {
    vec![(b"key".to_vec(), b"value".to_vec()), (vec![0, 255], Vec::new())]
}

#[test]
fn the_format_is_pinned() {
    let file = write(&small());
    let (content, checksum) = file.split_at(file.len() - 32);
    let golden = [
        "6c696e6b6d696c6c206261636b75700a00000002", // signature and version
        "04224d1878402400000000000000fe24000080",   // the headers of the frame and its block
        "00000006736563726574",                     // the secret
        "000000036b65790000000576616c7565",
        "0000000200ff00000000",
        "8f640cf000000000", // the block's checksum, and the frame's end
    ];
    assert_eq!(hex(content), golden.concat());
    assert_eq!(checksum, &Sha256::digest(content)[..]);
    assert_eq!(read(&file).unwrap(), small());
}

#[test]
fn items_of_every_size_come_back_and_are_compressed() {
    let items: Items =
        (0..40_u32).map(|n| (n.to_be_bytes().to_vec(), vec![n as u8; n as usize * 9000])).collect();
    let file = write(&items);
    assert!(file.len() < 100_000);
    assert!(read(&file).unwrap() == items);
    assert!(read(&write(&Vec::new())).unwrap().is_empty());
}

#[test]
fn a_file_that_is_cut_anywhere_says_so() {
    let file = write(&small());
    for end in 0..file.len() {
        assert_eq!(read(&file[..end]).unwrap_err().to_string(), "the backup is cut off", "at {end}");
    }
}

#[test]
fn any_changed_or_added_byte_is_noticed() {
    let file = write(&small());
    for position in 0..file.len() {
        let mut damaged = file.clone();
        damaged[position] ^= 0x10;
        assert!(read(&damaged).unwrap_err().to_string().contains("backup"), "at {position}");
    }
    assert!(read(&[&file[..], b"\n"].concat()).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn a_newer_format_is_refused() {
    let mut file = write(&small());
    file[19] = 3;
    assert!(read(&file).unwrap_err().to_string().contains("format 3"));
}
