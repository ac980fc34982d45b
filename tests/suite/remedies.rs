//! Where a file could mean two things, every option that the refusal offers makes it read.

use crate::runner::{Folder, Run, check_all};

const DOUBTFUL: [(&str, &str); 16] = [
    ("years below a header", "시도,인구,인구\n구분,2022,2023\n서울,9,8\n부산,3,4\n대구,2,1\n"),
    ("pandas' index row", ",a,a\n,x,y\nkey,,\nk1,1.5,2\nk2,3,4.5\nk3,5,6\n"),
    ("data on top", "kim,2000\nlee,1990\npark,1985\n"),
    ("a title or a header", "Names,\nAnn,Bo\nCy,Di\n"),
    ("a total on top", "구,인구\n합계,60\n종로,10\n중구,20\n용산,30\n"),
    (
        "subtotals",
        "시,구,인구\n서울,종로,10\n서울,중구,21\n서울,소계,31\n부산,서구,5\n부산,동구,7\n부산,소계,12\n",
    ),
    ("a total below", "item,n,kg\na,1,2.5\nb,2,3\nc,4,1\nTotal,7,6.5\n"),
    ("a note", "a,b\n1,2\n3,4\n\nSource: a survey\n"),
    ("a fraction or thousands", "a;b\nx;1,250\ny;2,500\n"),
    ("day and month", "on,n\n03/04/2024,1\n05/06/2024,2\n"),
    ("a century", "born,n\n25/06/55,1\n13/01/62,2\n"),
    ("two zones", "at,n\n2024-03-30 12:00:00+01:00,1\n2024-03-31 12:00:00+02:00,2\n"),
    ("zones by column", "a,b\n2024-03-30 12:00+01:00,2024-03-30 12:00+09:00\n"),
    ("stray quotes", "id\ttext\n1\t\"so he said\n2\tplain\n3\tit ends\"\n4\tlast\n"),
    ("an unclosed quote", "id\ttext\n1\t\"so he said\n2\tplain\n"),
    ("an odd cell", "n,k\n1,a\n2,b\n3,c\n4,d\n5,e\nunknown,f\n"),
];

#[test]
fn every_option_that_a_refusal_offers_works() {
    check_all(&DOUBTFUL.map(|(name, text)| (name.to_owned(), text)), |text| {
        let folder = Folder::new();
        let read = |options: &str| folder.run(&format!("read_csv(\"t.csv\"{options})"));
        folder.write("t.csv", text);
        let refusal = read("");
        if offered(&refusal).is_empty() {
            return Err(format!("no option is offered:\n{}", refusal.err));
        }
        offered(&refusal).iter().try_for_each(|option| {
            // Words that are kept as data may raise a second question, about their column's kind.
            let run = read(option);
            let is_settled = |next: &String| read(&format!("{option}{next}")).status == Some(0);
            match offered(&run).iter().any(is_settled) {
                true => Ok(()),
                false => run.succeeded().map(drop).map_err(|why| format!("with{option}: {why}")),
            }
        })
    });
}

/// Each `name = value` of a message, after a comma.
fn offered(refusal: &Run) -> Vec<String> {
    let quoted = refusal.err.split('`').skip(1).step_by(2);
    quoted.filter(|words| words.contains(" = ")).map(|option| format!(", {option}")).collect()
}
