shipping(bundle::Bundle) = 199.5 * length(bundle.books)
