function running_total(n)
    total = 0
    add = k -> (total += k)
    for k in 1:n
        add(k)
    end
    return total
end
