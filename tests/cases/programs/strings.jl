# Strings, characters, parsing and regular expressions.
text = "Ünïcödé text, with αβγ and 漢字!"
println(length(text), " ", ncodeunits(text), " ", uppercase(text), " ", lowercase(text), " ", reverse(text))
println(titlecase("hello big world"), " ", uppercasefirst("abc"), " ", textwidth(text), " ", collect("añb"))
println(split("a,b,,c", ','), split(" a  b "), rsplit("a.b.c", '.'; limit = 2), join(1:4, ", ", " and "))
println(strip("  x "), "|", lstrip("xxabc", 'x'), "|", chomp("line\n"), "|", chop("abc"), "|", lpad(7, 3, '0'), rpad("é", 3, '.'))
println(replace("banana", "an" => "AN"), " ", replace("hello", 'l' => 'L'; count = 1), " ", replace("a b", " " => "_", "a" => "A"))
println(findfirst("lo", "hello"), findlast('l', "hello"), findall("a", "banana"), occursin("ell", "hello"), startswith("abc", "ab"))
println(repr("tab\there \"quoted\" \$ \x01 \xff"), " ", repr('\n'), " ", repr(:sym), " ", repr(Symbol("a b")), " ", escape_string("a\nb"))
println("ab"^3, " ", 'a' + 2, " ", 'z' - 'a', " ", collect('a':'e'), " ", cmp("a", "b"), " ", "abc" < "abd", " ", isdigit('7'), isspace('\t'))
println(parse(Int, "-42"), " ", parse(Float64, "2.5e-3"), " ", tryparse(Int, "x"), " ", parse(UInt8, "ff"; base = 16), " ", parse(Bool, "true"))
println(string(255; base = 2, pad = 10), " ", digits(1234), " ", bitstring(Int8(-3)), " ", bytes2hex(UInt8[1, 171]), " ", String(UInt8[104, 105]))
println(map(c -> c + 1, "HAL"), " ", filter(isletter, "a1b2"), " ", count(==('a'), "banana"), " ", codeunits("é"), " ", first("héllo", 2), last("héllo", 2))
println(SubString("hello", 2, 4), " ", "héllo"[1:2], " ", nextind("héllo", 2), " ", isvalid("\xff"), " ", Symbol("a", 1), " ", string(nothing, missing, 1 // 2))

buffer = IOBuffer()
print(buffer, "x = ", 1.5, '\n'); write(buffer, "more\n"); show(buffer, [1, 2])
seekstart(buffer)
println(readlines(buffer), " ", sprint(show, 1f0), " ", sprint(print, 1 / 3; context = :compact => true))
println(collect(eachline(IOBuffer("a\r\nb\n"))), raw"\n$x", """
    indented
      more""")

date = match(r"(?<year>\d{4})-(\d\d)-(\d\d)", "on 2024-03-15 at noon")
println(date, " ", date[:year], " ", date.offset, " ", date.captures)
println([m.match for m in eachmatch(r"\w+", "one two  three")], replace("John Smith", r"(\w+) (\w+)" => s"\2, \1"))
println(occursin(r"^ab+c$"i, "ABBC"), " ", split("a1b22c", r"\d+"), " ", match(r"x", "abc"), " ", replace("a1b2", r"\d" => d -> "<$d>"))
