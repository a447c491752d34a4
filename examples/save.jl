write("out.txt", "text")
