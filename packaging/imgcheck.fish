complete -c imgcheck -n __fish_use_subcommand -a "(imgcheck --help | sed -nE 's/^  imgcheck \[?([a-z]+).*/\1/p')"
for option in (imgcheck --help | sed -nE 's/^  (-., )?--([a-z-]+).*/\2/p')
    complete -c imgcheck -l $option
end
complete -c imgcheck -l target -x -a "(imgcheck targets | awk 'NF && !/^(GPU|instance type) / { print tolower(\$1) }')"
complete -c imgcheck -l format -x -a 'text json junit sarif markdown html'
complete -c imgcheck -l fail-on -x -a 'error warning never'
complete -c imgcheck -l probe -x -a 'off quick full'
complete -c imgcheck -n '__fish_seen_subcommand_from explain' -x -a '(imgcheck explain | cut -d : -f 1)'
