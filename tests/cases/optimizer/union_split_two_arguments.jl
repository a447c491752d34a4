# Two union arguments give four combinations, more methods than an unsplit call may have.
# goal: duel(::Bool, ::Bool) -> Int64, dynamic calls 0, allocations 0
struct Sword end
struct Shield end
clash(::Sword, ::Sword) = 1
clash(::Sword, ::Shield) = 2
clash(::Shield, ::Sword) = 3
clash(::Shield, ::Shield) = 4
equip(attacking) = attacking ? Sword() : Shield()
duel(left, right) = clash(equip(left), equip(right))
function main()
    for left in (true, false), right in (true, false)
        println(duel(left, right))
    end
end
main()
